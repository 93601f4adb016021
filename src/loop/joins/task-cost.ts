// Tasks know who claimed them, and transcripts what that cost.
import * as Effect from "effect/Effect"
import { Prices } from "../../model/mod.ts"
import { groupBy, isoTime, unique } from "../../platform/mod.ts"
import { Caller, currentProject, Projects, projectOfSession } from "../../project/mod.ts"
import { type Stint, sessionList, type TaskCost } from "../../task/mod.ts"
import { claimsSeen, inCorpus, inFreshCorpus, NO_TASK, usageByTask } from "../../trace/mod.ts"
import { inEveryProject } from "../other-projects.ts"

/** The claims in transcripts, by the project of the repository that each was made in, if that has one. */
const claimsByProject = Effect.gen(function* () {
  const seen = yield* claimsSeen
  const registry = seen.length > 0 ? yield* (yield* Projects).registry : { projects: [], links: [] }
  return groupBy(
    seen.map((claim, order) => ({ ...claim, order })),
    (claim) => projectOfSession(registry, claim, claim.at)?.id,
  )
})

/** Two projects may have a task of one id, so a claim made in another's repository is left out. */
const claimsHere = Effect.fnUntraced(function* (claims: Effect.Effect.Success<typeof claimsByProject>) {
  const own = claims.size > 0 ? (yield* currentProject)?.id : undefined
  return unique([own, undefined])
    .flatMap((project) => claims.get(project) ?? [])
    .sort((a, b) => a.order - b.order)
    .map(({ task, session, at }) => ({ task, session, at: isoTime(at) }))
})

/** About a tenth of a second's reading. */
const QUICKLY = { patienceMs: 0, mostBytes: 8_000_000 }

export const readNewTranscripts = (how: "wholly" | "quickly") =>
  inFreshCorpus({ refresh: true, ...(how === "quickly" && QUICKLY) })(Effect.succeed({}))

export const claimsInTranscripts = inCorpus(undefined)(Effect.flatMap(claimsByProject, claimsHere))

const inTime = ({ task, session, from, until }: Stint) => ({
  task,
  session,
  start: Date.parse(from),
  end: until === null ? Number.MAX_SAFE_INTEGER : Date.parse(until),
})

export const costOfStints = (stints: ReadonlyArray<Stint>) =>
  Effect.gen(function* () {
    const sessions = [...new Set(stints.map(({ session }) => session))]
    const { rows } = yield* usageByTask(stints.map(inTime), { selection: { sessions } })
    const [cost = null] = rows.flatMap(
      ({ key, ...totals }): Array<TaskCost> => (key === NO_TASK ? [] : [{ sessions, ...totals }]),
    )
    return cost
  }).pipe(inCorpus(undefined), Effect.provide(Prices.layer))

/** The stints of the project that was asked for, else of all. */
export const allStints = Effect.gen(function* () {
  const own = Effect.flatMap(claimsHere(yield* claimsByProject), (seen) => sessionList.serve({ seen })).pipe(
    // It names no task, so none can be missing.
    Effect.catchTag("task_not_found", Effect.die),
  )
  const parts = (yield* Caller).project?.source === "--project" ? [yield* own] : yield* inEveryProject(own)
  return parts.flatMap(({ stints }) => stints.map(inTime))
})
