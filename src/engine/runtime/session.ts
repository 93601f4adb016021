import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { command, type Fault, type StoreError } from "../../contract/mod.ts"
import { Caller } from "../../project/mod.ts"
import { Ids, isOnServer, Store, type Transaction } from "../../store/mod.ts"
import { type LeaseLost, StoreElsewhere } from "../errors.ts"
import { loadRegistryOf, type Registry } from "../plugin/registry.ts"
import { acquire, hold, RELEASED, RENEW_MS } from "../rules/lease.ts"
import type { Lease } from "../rules/records.ts"
import { loadOpenWork, type OpenWork } from "../storage/open-work.ts"
import * as State from "../storage/state.ts"
import { ModelBrain } from "./model-brain.ts"
import { type Fenced, makeWatch, storedWorld, type Watch } from "./watch.ts"

/** The engine while it holds the store's lease. */
export class Session extends Context.Tag("orlop/EngineSession")<
  Session,
  {
    readonly registry: Registry
    readonly generation: number
    readonly read: Transaction
    readonly write: Fenced
    /** Read again only after a write or `forgetOpenWork`. No dispatch relies on it: admission reads for itself. */
    readonly openWork: Effect.Effect<OpenWork, StoreError>
    readonly forgetOpenWork: Effect.Effect<void>
    readonly watch: Watch
    readonly nonce: Effect.Effect<string>
    readonly executive: "deterministic" | "model"
    readonly brain: ModelBrain["Type"]
    /** Shows a failing role in `engine status` until it works again. */
    readonly health: (role: string, failure: string | undefined) => Effect.Effect<void, LeaseLost | Fault>
  }
>() {}

export type Step<A, E = never> = Effect.Effect<A, E | LeaseLost | Fault, Session>

const remembered = <A, E>(load: Effect.Effect<A, E>): readonly [Effect.Effect<A, E>, Effect.Effect<void>] => {
  let known: Effect.Effect<A> | undefined
  const loadAndKeep = Effect.tap(load, (value) => {
    known = Effect.succeed(value)
  })
  const forget = Effect.sync(() => {
    known = undefined
  })
  return [Effect.suspend(() => known ?? loadAndKeep), forget]
}

const takeLease = Effect.fnUntraced(function* (owner: string) {
  const taken = yield* acquire(yield* State.lease.get, owner, yield* Clock.currentTimeMillis)
  yield* State.lease.set(taken)
  return taken
})

const releaseLease = Effect.fnUntraced(function* (taken: Lease) {
  if ((yield* State.lease.get)?.generation !== taken.generation) return
  yield* State.lease.set({ ...taken, expires_at: RELEASED })
})

/** Otherwise `autonomy mode paused` would go to the server, and this engine would carry on. */
export const requireOwnStore = Effect.flatMap(isOnServer, (isElsewhere) =>
  isElsewhere
    ? new StoreElsewhere({
        message: "commands here go to an Orlop server, and the engine must run where its store is",
        hint: command`backend status`,
      })
    : Effect.void,
)

const ownedBy = (plugin: string, all: OpenWork): OpenWork => ({
  ...all,
  goals: all.goals.filter(({ scope }) => scope.plugin_id === plugin),
  attempts: all.attempts.filter(({ request }) => request.plugin_id === plugin),
  ...{ enrollments: [], proposals: [], candidates: [], routines: [], shadows: [], patterns: [] },
})

/** Runs `body` under the lease, renewing it meanwhile. Losing it interrupts the body. */
export const withSession = <A, E, R>(body: Effect.Effect<A, E, R>) => withSessionOf(undefined, body)

/** With a plugin, the session loads no other, and leaves the work of all others as it is. */
export const withSessionOf = Effect.fnUntraced(function* <A, E, R>(
  plugin: string | undefined,
  body: Effect.Effect<A, E, R>,
) {
  const [store, ids, brain, caller] = yield* Effect.all([Store, Ids, ModelBrain, Caller])
  yield* requireOwnStore
  const executive = yield* brain.executive
  const registry = yield* loadRegistryOf(plugin)
  const { generation } = yield* Effect.acquireRelease(store.write(takeLease(caller.actor.name)), (taken) =>
    Effect.ignore(store.write(releaseLease(taken))),
  )

  let fencedAt = 0
  const fence = Effect.gen(function* () {
    const held = yield* State.lease.get
    fencedAt = yield* Clock.currentTimeMillis
    const kept = yield* hold(held, generation, fencedAt)
    if (kept !== held) yield* State.lease.set(kept)
  })
  const [openWork, forgetOpenWork] = remembered(
    Effect.map(store.read(loadOpenWork), (all) => (plugin ? ownedBy(plugin, all) : all)),
  )
  const write: Fenced = (transaction) =>
    Effect.zipLeft(store.write(Effect.zipRight(fence, transaction)), forgetOpenWork)

  const failing = new Map<string, string>()
  const saveFailures = Effect.suspend(() =>
    State.pluginFailures.set([
      ...registry.failures,
      ...Array.from(failing, ([plugin, reason]) => ({ plugin, reason })),
    ]),
  )
  const health = (role: string, failure: string | undefined) =>
    Effect.suspend(() => {
      if (failing.get(role) === failure) return Effect.void
      if (failure === undefined) failing.delete(role)
      else failing.set(role, failure)
      return write(saveFailures)
    })

  const manifests = registry.plugins.map(({ manifest }) => manifest)
  if (!plugin) yield* write(Effect.all([State.manifests.set(manifests), State.executive.set(executive), saveFailures]))
  const session = Session.of({
    registry,
    generation,
    read: store.read,
    write,
    openWork,
    forgetOpenWork,
    watch: makeWatch(registry, yield* store.read(storedWorld(registry)), write),
    nonce: ids.hex(16),
    executive,
    brain,
    health,
  })
  // Every write renews the lease, so a beat is needed only when the engine is quiet or waits on a plugin.
  const heartbeat = Clock.currentTimeMillis.pipe(
    Effect.flatMap((now) => (Math.abs(now - fencedAt) < RENEW_MS / 2 ? Effect.void : write(Effect.void))),
    Effect.catchTag("store_busy", () => Effect.void),
    Effect.schedule(Schedule.spaced(RENEW_MS)),
    Effect.zipRight(Effect.never),
  )
  return yield* Effect.raceFirst(Effect.provideService(body, Session, session), heartbeat)
}, Effect.scoped)
