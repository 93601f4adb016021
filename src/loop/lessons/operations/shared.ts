import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, didYouMean, NotFound, nearMatches } from "../../../contract/mod.ts"
import { Inbox } from "../../../graph/mod.ts"
import { Projects } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { LESSON, type Lesson, lessonOf, shortLessonId } from "../lesson.ts"

/** The lessons of the caller's project, newest first. */
export const storedLessons = (statuses?: ReadonlyArray<Inbox.Status>) =>
  Effect.gen(function* () {
    const project = Option.getOrUndefined(yield* (yield* Projects).current)?.project
    if (!project) return []
    const items = yield* (yield* Store).read(Inbox.list(project.id, { kind: LESSON, statuses }))
    return items.map((item) => lessonOf(item, project.name))
  })

export const WAITING: ReadonlyArray<Inbox.Status> = ["pending", "claimed"]

export class LessonNotFound extends NotFound("lesson_not_found") {}

export const notFound = (id: string, known: ReadonlyArray<Lesson>) =>
  new LessonNotFound({
    message: `there is no lesson ${id}${didYouMean(
      nearMatches(
        shortLessonId(id),
        known.map((each) => shortLessonId(each.id)),
        1,
      ),
    )}`,
    hint: command`learn list`,
  })

export const lessonNamed = (lessons: ReadonlyArray<Lesson>, id: string): Lesson | undefined =>
  lessons.find((each) => shortLessonId(each.id) === shortLessonId(id.trim().toLowerCase()))
