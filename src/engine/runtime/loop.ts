// Runs cycles: until there is nothing more to do, or for good.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Problem } from "../../contract/mod.ts"
import { backoff, HOUR_MS, MINUTE_MS } from "../../platform/mod.ts"
import type { World } from "../rules/world.ts"
import { pruneSnapshots } from "../storage/snapshots.ts"
import { cycle } from "./cycle.ts"
import { Session, type Step } from "./session.ts"

const sleepUntil = (at: number) =>
  Effect.flatMap(Clock.currentTimeMillis, (now) => (at > now ? Effect.sleep(at - now) : Effect.void))

/** Cycles until one does nothing and leaves no handle open that is due to end within `patienceMs`. */
export const settleDown = Effect.fnUntraced(function* (
  afterEach: Step<void>,
  { only, patienceMs = Number.POSITIVE_INFINITY }: { readonly only?: string; readonly patienceMs?: number } = {},
) {
  const { watch } = yield* Session
  yield* watch.subscribe(yield* Effect.makeLatch())
  let previous: World | undefined
  let wasIdle = false
  for (let cycles = 1; ; cycles++) {
    const { world, acted, deadlines, nextAt } = yield* cycle(previous, only)
    previous = world
    yield* afterEach
    const now = yield* Clock.currentTimeMillis
    const isIdle = !acted && !deadlines.some((deadline) => deadline - now <= patienceMs)
    // An event earns one more cycle and no more, or a talkative provider would never let it end.
    if (isIdle && (wasIdle || nextAt > now)) return cycles
    wasIdle = isIdle
    yield* sleepUntil(nextAt)
  }
}, Effect.scoped)

/** However often events come, cycles are this far apart. */
const SHORTEST_REST_MS = 100

/** Cycles until the lease is lost or the store needs an operator. Any other failure is reported and tried again. */
export const loop = Effect.fnUntraced(function* (
  afterEach: Step<void>,
  onFailure: (message: string) => Effect.Effect<void>,
) {
  const { watch, write } = yield* Session
  const prompted = yield* Effect.makeLatch()
  yield* watch.subscribe(prompted)
  let previous: World | undefined
  let prunedAt = Number.NEGATIVE_INFINITY

  const turn = Effect.gen(function* () {
    yield* prompted.close
    const { world, nextAt } = yield* cycle(previous)
    previous = world
    yield* afterEach
    const now = yield* Clock.currentTimeMillis
    if (now - prunedAt >= HOUR_MS) {
      yield* write(pruneSnapshots(now))
      prunedAt = now
    }
    const rest = Effect.ignore(Effect.timeout(prompted.await, Math.max(0, nextAt - now - SHORTEST_REST_MS)))
    yield* Effect.zipRight(Effect.sleep(SHORTEST_REST_MS), rest)
  })
  const isTransient = ({ _tag, errorClass }: Problem) => _tag !== "lease_lost" && errorClass !== "needs_operator"
  return yield* turn.pipe(
    Effect.tapError((error) => (isTransient(error) ? onFailure(error.message) : Effect.void)),
    Effect.retry(backoff({ attempts: Number.POSITIVE_INFINITY, firstMs: 1000, longestMs: MINUTE_MS, isTransient })),
    Effect.forever,
  )
}, Effect.scoped)
