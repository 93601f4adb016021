import * as Effect from "effect/Effect"
import { command, didYouMean, NotFound, nearMatches } from "../../../contract/mod.ts"
import { Inbox } from "../../../graph/mod.ts"
import { currentProject } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { byEvidence } from "../evidence.ts"
import { lessonOf } from "../items.ts"
import { LESSON, type Lesson, shortLessonId } from "../lesson.ts"

/** The lessons of the caller's project: the best borne out first, then the newest. */
export const storedLessons = Effect.fnUntraced(function* () {
  const project = yield* currentProject
  if (!project) return []
  const items = yield* (yield* Store).read(Inbox.list(project.id, { kind: LESSON }))
  return items.map((item) => lessonOf(item, project.name)).sort(byEvidence)
})

export class LessonNotFound extends NotFound("lesson_not_found") {}

export const notFound = (id: string, known: ReadonlyArray<Lesson>) => {
  const ids = known.map((each) => shortLessonId(each.id))
  const message = `there is no lesson ${id}${didYouMean(nearMatches(shortLessonId(id), ids, 1))}`
  return new LessonNotFound({ message, hint: command`learn list` })
}

export const lessonNamed = (lessons: ReadonlyArray<Lesson>, id: string): Lesson | undefined =>
  lessons.find((each) => shortLessonId(each.id) === shortLessonId(id.trim().toLowerCase()))

export const lessonsNamed = (known: ReadonlyArray<Lesson>, ids: ReadonlyArray<string>) =>
  Effect.forEach(ids, (id) => Effect.orElse(Effect.fromNullable(lessonNamed(known, id)), () => notFound(id, known)))
