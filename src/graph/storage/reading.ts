import * as Effect from "effect/Effect"
import type { YieldWrap } from "effect/Utils"
import { callerZone, isoTime, parseTime } from "../../platform/mod.ts"
import { currentProject, type Project, Projects } from "../../project/mod.ts"
import { type Query, Store } from "../../store/mod.ts"
import { loadHead, timeAfter } from "./heads.ts"
import type { Moment } from "./revisions.ts"

/** Stands for the project of a caller who has none yet. Nothing is stored under it, so every read is empty. */
export const NO_PROJECT = ""

export const currentProjectId = Effect.map(currentProject, (project) => project?.id ?? NO_PROJECT)

/** The present, as a project's memory sees it: after every write, whatever date that has. */
export const presentIn = (project: string): Query<Moment> =>
  Effect.flatMap(loadHead(project), (head) =>
    Effect.map(timeAfter(head), (asOf) => ({ project, asOf, hasLaterWrites: head.recorded_at > asOf })),
  )

export interface Times {
  readonly as_of?: string
  readonly known_at?: string
}

/** A date stands for the end of that day. What was known at a time is read as of that time, unless told otherwise. */
export const momentIn = Effect.fnUntraced(function* (project: string, { as_of, known_at }: Times) {
  const present = yield* presentIn(project)
  if (as_of === undefined && known_at === undefined) return present
  const clock = { now: Date.parse(present.asOf), zone: yield* callerZone }
  const instant = (text: string) => Effect.map(parseTime(text, clock), ({ end }) => isoTime(end - 1))
  const knownAt = known_at === undefined ? undefined : yield* instant(known_at)
  const asOf = as_of === undefined ? (knownAt ?? present.asOf) : yield* instant(as_of)
  const moment: Moment = { project, knownAt, asOf, wordedAt: asOf < (knownAt ?? present.asOf) ? asOf : undefined }
  return moment
})

/** What a transaction's body may yield. A body is an effect, or a generator of them as `Effect.gen` takes. */
type Step = YieldWrap<Effect.Effect<unknown, unknown, unknown>>

/** Runs a read of the caller's project on one snapshot. */
export const readMemory = Effect.fnUntraced(function* <S extends Step, A>(
  times: Times,
  body: (moment: Moment) => Iterable<S, A>,
) {
  const project = yield* currentProjectId
  return yield* (yield* Store).read(
    Effect.gen(function* () {
      return yield* body(yield* momentIn(project, times))
    }),
  )
})

/** Runs a write to the caller's project as one transaction. */
export const writeMemory = <S extends Step, A>(body: (project: Project) => Iterable<S, A>) =>
  Effect.flatMap(Projects, (projects) =>
    projects.write((project) =>
      Effect.gen(function* () {
        return yield* body(project)
      }),
    ),
  )
