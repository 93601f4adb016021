// Sends what `mutation.ts` admitted, and follows it to its receipt and its effect, also after a restart.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Fiber from "effect/Fiber"
import { isoTime } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import type { Executor } from "../plugin/api.ts"
import { ask, ROLE_TIMEOUT_MS } from "../plugin/call.ts"
import { findPlugin, serving } from "../plugin/registry.ts"
import type { Admitted } from "../rules/admission.ts"
import {
  afterAttempt,
  isLostHandle,
  isRunning,
  LONGEST_WAIT_MS,
  nextWake,
  outcomeOf,
  unknownReceipt,
  withEffect,
  withReceipt,
} from "../rules/lifecycle.ts"
import { type Attempt, isIn, ObservedEffect, OPEN_ATTEMPT_STATES, Receipt, type Request } from "../rules/records.ts"
import { hasPassed, isDue } from "../rules/timing.ts"
import { isFresh, viewOf } from "../rules/world.ts"
import { contentAt } from "../storage/snapshots.ts"
import { Attempts, Goals, log } from "../storage/tables.ts"
import { Session, type Step } from "./session.ts"

const FAILED_POLL_MS = 5000

const headline = (attempt: Attempt): string => {
  const { state, effect, receipt, reason, summary } = attempt
  const told = receipt?.message ? ` (${receipt.message})` : ""
  if (state === "receipt_recorded") return `receipt: ${receipt?.status}${told}`
  if (state !== "effect_reconciled") return `${state.replaceAll("_", " ")}: ${reason}`
  return `${outcomeOf(attempt)}: ${summary}${effect?.achieved ? told : `: ${reason}`}`
}

/** Stores an attempt's next state, unless a person has closed it meanwhile. */
export const saveAttempt = Effect.fnUntraced(function* (next: Attempt): Effect.fn.Return<Attempt, SqlError, SqlClient> {
  const stored = yield* Attempts.load(next.id)
  if (!isIn(OPEN_ATTEMPT_STATES, stored)) return stored
  yield* Attempts.save(next)
  if (next.state !== stored.state || next.receipt?.status !== stored.receipt?.status) {
    const { request, receipt, effect, goal_id } = next
    yield* log(`attempt_${next.state}`, next.id, headline(next), { goal_id, request, receipt, effect })
  }
  if (!isIn(OPEN_ATTEMPT_STATES, next)) {
    yield* Goals.save(afterAttempt(yield* Goals.load(next.goal_id), next, yield* Clock.currentTimeMillis))
  }
  return next
})

type Call = (executor: Executor, request: Request) => unknown

const callExecutor = Effect.fnUntraced(function* (request: Request, run: Call, timeoutMs?: number) {
  const { registry } = yield* Session
  const executor = yield* serving(findPlugin(registry, request.plugin_id)?.roles.executors, request.family)
  return yield* ask(executor, request, (copy) => run(executor, copy), Receipt, timeoutMs)
})

const send = (request: Admitted, now: number) => {
  const timeoutMs = Math.min(Date.parse(request.deadline_at) - now, 4 * ROLE_TIMEOUT_MS)
  const sent = callExecutor(request, (executor, copy) => executor.dispatch(copy), timeoutMs)
  return Effect.catchAll(sent, ({ message }) => Effect.succeed(unknownReceipt(request, message)))
}

const saveReceipt = Effect.fnUntraced(function* (attempt: Attempt, receipt: Receipt) {
  return yield* (yield* Session).write(saveAttempt(withReceipt(attempt, receipt, yield* Clock.currentTimeMillis)))
})

const judgeEffect = ({ request, receipt, authorization }: Attempt, now: number) =>
  Effect.gen(function* () {
    const { registry, read, watch } = yield* Session
    const oracle = yield* serving(findPlugin(registry, request.plugin_id)?.roles.oracles, request.family)
    const earlier = yield* read(contentAt(authorization.snapshot_revision, request.target_id))
    const { entities = [], relations = [], observations = [] } = earlier ?? {}
    const before = { entities, relations, observations }
    const input = { request, receipt, before, after: viewOf(watch.world(), [request.target_id], now) }
    return yield* ask(oracle, input, (copy) => oracle.reconcile(copy), ObservedEffect)
  }).pipe(Effect.catchTag("RoleFailed", ({ message }) => Effect.succeed({ achieved: null, reason: message })))

/** The oracle is asked only about a target that has just been seen. */
const reconcile = Effect.fnUntraced(function* (attempt: Attempt) {
  const { write, watch } = yield* Session
  const now = yield* Clock.currentTimeMillis
  const world = watch.world()
  const effect = isFresh(world, attempt.request.target_id, now)
    ? { ...(yield* judgeEffect(attempt, now)), snapshot_revision: world.revision }
    : undefined
  const next = withEffect(attempt, effect, now)
  if (next !== attempt) yield* write(saveAttempt(next))
})

const afterReceipt = Effect.fnUntraced(function* (attempt: Attempt) {
  if (attempt.state !== "receipt_recorded" || isRunning(attempt.receipt)) return
  yield* (yield* Session).watch.observe(attempt.request.target_id)
  yield* reconcile(attempt)
})

/** Checks once more, then sends. This is the only call of an executor's `dispatch`, and no attempt comes here twice. */
export const dispatch = (
  attempt: Attempt,
  recheck: Query<Either.Either<Admitted, ReadonlyArray<string>>>,
): Step<void> =>
  Effect.gen(function* () {
    const { write } = yield* Session
    const admission = yield* write(recheck)
    const now = yield* Clock.currentTimeMillis
    if (Either.isLeft(admission)) {
      const reason = admission.left.join("; ")
      return yield* write(saveAttempt({ ...attempt, state: "aborted_before_io", reason, since: isoTime(now) }))
    }
    // On a fiber of its own, so that its time limit works while Ctrl-C waits for the receipt.
    const sending = yield* Effect.fork(Effect.interruptible(send(admission.right, now)))
    return yield* saveReceipt(attempt, yield* Fiber.join(sending))
  }).pipe(Effect.uninterruptible, Effect.flatMap(afterReceipt))

/** Polls a handle, or cancels it once its deadline has passed or its goal is abandoned. */
const follow = Effect.fnUntraced(function* (attempt: Attempt, handle: string) {
  const { write } = yield* Session
  // A write, because the lease fences polls and cancellations too.
  const goal = yield* write(Goals.load(attempt.goal_id))
  const now = yield* Clock.currentTimeMillis
  const { request } = attempt
  const isOver = hasPassed(request.deadline_at, now) || goal.state === "abandoned"
  const answer = yield* Effect.either(
    callExecutor(request, (executor, copy) => (isOver ? executor.cancel(handle, copy) : executor.poll(handle, copy))),
  )
  if (isLostHandle(attempt, now) && (Either.isLeft(answer) || isRunning(answer.right))) {
    return yield* afterReceipt(yield* saveReceipt(attempt, unknownReceipt(request, "it could not be cancelled")))
  }
  if (Either.isRight(answer)) return yield* afterReceipt(yield* saveReceipt(attempt, answer.right))
  const wake_at = nextWake(attempt, yield* Clock.currentTimeMillis, FAILED_POLL_MS)
  yield* write(saveAttempt({ ...attempt, reason: answer.left.message, wake_at }))
})

/** Moves every open attempt on. Call it after observing. */
export const tendAttempts: Step<void> = Effect.gen(function* () {
  const { openWork, watch } = yield* Session
  for (const attempt of (yield* openWork).attempts) {
    const now = yield* Clock.currentTimeMillis
    const handle = isRunning(attempt.receipt) ? attempt.receipt?.handle : undefined
    if (handle !== undefined) {
      if (isDue(attempt.wake_at, now, LONGEST_WAIT_MS)) yield* follow(attempt, handle)
      continue
    }
    // An effect is judged on a look taken after the attempt last moved, never on an older one.
    const target = watch.world().targets.get(attempt.request.target_id)?.target
    if (target?.available && attempt.state !== "recovery_required") yield* watch.observe(target.id)
    yield* reconcile(attempt)
  }
})
