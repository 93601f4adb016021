import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Inbox } from "../../../graph/mod.ts"
import { Projects } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { LESSON, lessonOf } from "../lesson.ts"

/** The lessons of the caller's project, newest first. */
export const storedLessons = (statuses?: ReadonlyArray<Inbox.Status>) =>
  Effect.gen(function* () {
    const project = Option.getOrUndefined(yield* (yield* Projects).current)?.project
    if (!project) return []
    const items = yield* (yield* Store).read(Inbox.list(project.id, { kind: LESSON, statuses }))
    return items.map((item) => lessonOf(item, project.name))
  })

export const WAITING: ReadonlyArray<Inbox.Status> = ["pending", "claimed"]
