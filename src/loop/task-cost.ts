// Tasks know who claimed them, and transcripts what that cost.
import * as Effect from "effect/Effect"
import { Prices } from "../model/mod.ts"
import { isoTime } from "../platform/mod.ts"
import { Caller, currentProject, Projects, projectOfSession } from "../project/mod.ts"
import { type Stint, sessionList, type TaskCost } from "../task/mod.ts"
import { claimsSeen, inCorpus, inFreshCorpus, NO_TASK, usageByTask } from "../trace/mod.ts"
import { inEveryProject } from "./other-projects.ts"

/** Two projects may have a task of one id, so a claim made in another's repository is left out. */
const claimsHere = Effect.gen(function* () {
  const seen = yield* claimsSeen
  if (seen.length === 0) return []
  const registry = yield* (yield* Projects).registry
  const own = (yield* currentProject)?.id
  return seen.flatMap(({ task, session, at, git_dir, remote }) => {
    const theirs = projectOfSession(registry, { git_dir, remote }, at)?.id
    return (theirs ?? own) === own ? { task, session, at: isoTime(at) } : []
  })
})

/** About a tenth of a second's reading. */
const QUICKLY = { patienceMs: 0, mostBytes: 8_000_000 }

export const readNewTranscripts = (how: "wholly" | "quickly") =>
  inFreshCorpus({ refresh: true, ...(how === "quickly" && QUICKLY) })(Effect.succeed({}))

export const claimsInTranscripts = inCorpus(undefined)(claimsHere)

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
  const own = Effect.flatMap(claimsHere, (seen) => sessionList.serve({ seen })).pipe(
    // It names no task, so none can be missing.
    Effect.catchTag("task_not_found", Effect.die),
  )
  const parts = (yield* Caller).project?.source === "--project" ? [yield* own] : yield* inEveryProject(own)
  return parts.flatMap(({ stints }) => stints.map(inTime))
})
