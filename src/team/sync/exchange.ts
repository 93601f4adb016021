// One sync: merge what the remote has, then push on top of it. A push holds only if nothing came between the two.
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { inRealTime, isoNow, textOfFile, writeAtomically } from "../../platform/mod.ts"
import { type Project, type Proposal, RemoteUnreachable, RemoteUnusable, requireOpen } from "../../project/mod.ts"
import { awaitLock, Ids, Store } from "../../store/mod.ts"
import { pull } from "./pull.ts"
import { push } from "./push.ts"
import { agreedRemote } from "./remote.ts"
import { loadState, NO_CHANGES, syncFile, updateState } from "./state.ts"
import { writeTo } from "./transactions.ts"

const ATTEMPTS = 20

export interface Patience {
  /** How long one fetch or push may take. The wait for another sync on this machine, which does both, is twice that. */
  readonly seconds: number
  /** It does not wait for another sync, which does the same work. */
  readonly givesWay?: boolean
}

export const NO_PROPOSAL: Effect.Effect<Proposal<void>> = Effect.succeed({ records: [], keep: Effect.void })

const stopped = ({ name }: Project) =>
  new RemoteUnusable({ message: `${name} is no longer shared`, hint: command`sync init` })

/** A store that was restored on this machine is a new clone, which must not number tasks as its source does. */
const markJoined = Effect.fnUntraced(function* (project: Project) {
  const marker = yield* syncFile(project.id, "joined")
  if (yield* textOfFile(marker)) return
  const machine = yield* (yield* Ids).hex(16)
  yield* writeTo(
    project,
    updateState(project.id, () => ({ machine })),
  )
  yield* writeAtomically(marker, machine)
})

/** Keeps this machine's other syncs of the project out until the scope closes. */
export const holdTurn = Effect.fnUntraced(function* (project: Project, { seconds, givesWay }: Patience) {
  yield* awaitLock(yield* syncFile(project.id, "lock"), givesWay ? 0 : 2000 * seconds)
  yield* markJoined(project)
})

/** The caller holds the project's turn. */
export const exchange = Effect.fnUntraced(function* <A, E, R>(
  project: Project,
  { seconds }: Patience,
  propose: Effect.Effect<Proposal<A>, E, R>,
) {
  yield* requireOpen(project)
  const { terms } = (yield* (yield* Store).read(loadState(project.id))) ?? (yield* stopped(project))
  const gitDir = yield* syncFile(project.id, "mirror.git")
  const place = { gitDir, remote: yield* agreedRemote(terms), ref: terms.ref, seconds }
  let received = NO_CHANGES
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const { state, tasks, memory, erasures } = yield* pull(project, place)
    if (!state) return yield* stopped(project)
    received = {
      tasks: received.tasks + tasks,
      memory: received.memory + memory,
      erasures: received.erasures + erasures,
    }
    const pushed = yield* push(project, place, state, yield* propose)
    if (pushed) {
      const now = yield* isoNow
      yield* writeTo(
        project,
        updateState(project.id, () => ({ synced_at: now, tried_at: now })),
      )
      return { received, ...pushed }
    }
    // Clones that lost one race should not meet in the next.
    yield* inRealTime(Effect.sleep(Math.random() * 25 * attempt))
  }
  return yield* new RemoteUnreachable({
    message: `${terms.url} was busy with other pushes ${ATTEMPTS} times; try again`,
  })
})
