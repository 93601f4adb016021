import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Inbox } from "../../../graph/mod.ts"
import { Caller, Projects } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { LESSON, lessonOf } from "../lesson.ts"

/** Runs an effect for a caller who is somewhere else. */
export const asCaller = (changes: Partial<Caller["Type"]>) =>
  Effect.updateService(Caller, (caller) => ({ ...caller, ...changes }))

export const inProject = (ref: string) => asCaller({ project: { ref, source: "--project" } })

/** The lessons of the caller's project, newest first. */
export const storedLessons = (statuses?: ReadonlyArray<Inbox.Status>) =>
  Effect.gen(function* () {
    const project = Option.getOrUndefined(yield* (yield* Projects).current)?.project
    if (!project) return []
    const items = yield* (yield* Store).read(Inbox.list(project.id, { kind: LESSON, statuses }))
    return items.map((item) => lessonOf(item, project.name))
  })

export const WAITING: ReadonlyArray<Inbox.Status> = ["pending", "claimed"]

/** The results of `effect` in each project that is not archived. */
export const inEveryProject = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.flatMap(
    Effect.flatMap(Projects, ({ registry }) => registry),
    ({ projects }) =>
      Effect.forEach(
        projects.filter(({ archived_at }) => archived_at === null),
        ({ id }) => inProject(id)(effect),
      ),
  )
