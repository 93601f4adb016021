// The syncs that nobody asks for by name: for a claim, a briefing, a run and the daemon.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { Feedback, problemIn } from "../../contract/mod.ts"
import { exists, inRealTime, isoTime } from "../../platform/mod.ts"
import {
  type CatchingUp,
  currentProject,
  type Project,
  Projects,
  type Proposal,
  RemoteUnreachable,
  RemoteUnusable,
} from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { exchange, holdTurn, NO_PROPOSAL } from "./exchange.ts"
import { countUnsent } from "./push.ts"
import { allStates, loadState, syncFile, updateState } from "./state.ts"
import { areTotalsDue, gatherTotals } from "./totals-due.ts"
import { onTasks, writeTo } from "./transactions.ts"

const DUE_AFTER_MS = 30_000
const IN_BACKGROUND = { seconds: 60, givesWay: true }
const FOR_A_CLAIM = { seconds: 20 }

/** A store that was restored from a backup has no `joined` file, and is left alone. */
const syncIfDue = Effect.fnUntraced(
  function* (project: Project, { always, withTotals }: Omit<CatchingUp, "limit">) {
    const [state, now] = [yield* (yield* Store).read(loadState(project.id)), yield* Clock.currentTimeMillis]
    if (!state || project.archived_at !== null || !(yield* exists(yield* syncFile(project.id, "joined")))) return
    if (!always && Math.abs(now - Date.parse(state.tried_at ?? "1970")) < DUE_AFTER_MS) return
    yield* holdTurn(project, { ...IN_BACKGROUND, givesWay: !always })
    // Noted first, so that a remote which never answers holds up one command in a while and not every one.
    yield* writeTo(
      project,
      updateState(project.id, () => ({ tried_at: isoTime(now) })),
    )
    if (withTotals && (always || (yield* areTotalsDue(project, state)))) yield* gatherTotals(project)
    yield* exchange(project, IN_BACKGROUND, NO_PROPOSAL)
  },
  Effect.scoped,
  Effect.catchTag("store_busy", () => Effect.void),
)

const warn = (line: string) => Effect.flatMap(Feedback, (feedback) => feedback.warn(line))

export const catchUp = Effect.fnUntraced(function* ({ limit, ...how }: CatchingUp) {
  const work = Effect.flatMap(currentProject, (project) => (project ? syncIfDue(project, how) : Effect.void))
  const outOfTime = Effect.as(inRealTime(Effect.sleep(limit)), "the remote was too slow")
  const trouble = yield* Effect.raceFirst(
    Effect.matchCause(work, { onFailure: (cause) => problemIn(cause).message, onSuccess: () => undefined }),
    outOfTime,
  )
  if (trouble) yield* warn(`not synced, so other clones' latest changes may be missing: ${trouble}`)
})

/** Syncs each shared project that is due. Gives a line for each that had trouble. */
export const syncAll = Effect.gen(function* () {
  const troubles: Array<string> = []
  for (const { project_id } of yield* (yield* Store).read(allStates)) {
    const project = yield* (yield* Projects).get(project_id)
    yield* Effect.catchAll(syncIfDue(project, { withTotals: true }), ({ message }) =>
      Effect.sync(() => troubles.push(`cannot sync ${project.name}, and will try again: ${message}`)),
    )
  }
  return troubles
})

export const status = Effect.gen(function* () {
  const [store, project] = [yield* Store, yield* currentProject]
  const state = project && (yield* store.read(loadState(project.id)))
  if (!project || !state) return null
  const { terms, synced_at, untold } = state
  const unsent = yield* store.read(onTasks(project, countUnsent(state)))
  return { remote: terms.url, ref: terms.ref, synced_at, unsent, untold: untold.length }
})

/** Syncs, and keeps a proposal only once the remote has taken its records. */
export const onceTaken = Effect.fnUntraced(function* <A, E, R>(propose: Effect.Effect<Proposal<A>, E, R>) {
  const project = (yield* currentProject) ?? (yield* new RemoteUnusable({ message: "no shared project is selected" }))
  yield* Effect.catchTag(
    holdTurn(project, FOR_A_CLAIM),
    "store_busy",
    () => new RemoteUnreachable({ message: "another sync on this machine is still waiting for it" }),
  )
  return (yield* exchange(project, FOR_A_CLAIM, propose)).kept
}, Effect.scoped)
