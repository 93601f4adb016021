// An attempt after its dispatch: receipts, polls, the observed effect, and what that leaves its goal with.

import { backoffMs, DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../platform/mod.ts"
import type { Attempt, Goal, ObservedEffect, Receipt, Request } from "./records.ts"
import { hasPassed, isRecent } from "./timing.ts"

export const isRunning = (receipt: Receipt | null): boolean =>
  receipt?.status === "accepted" || receipt?.status === "running"

export const unknownReceipt = ({ idempotency_key }: Request, message: string): Receipt => ({
  idempotency_key,
  status: "unknown",
  message,
})

const DEFAULT_POLL_MS = 1000
const FASTEST_POLL_MS = 100
const GIVE_UP_MS = HOUR_MS

/** No goal or attempt is put off for longer than this at a time. */
export const LONGEST_WAIT_MS = 2 * DAY_MS

/** The earlier of the next poll and the deadline; past the deadline, a cancellation that is retried. */
export const nextWake = ({ request }: Attempt, now: number, pollMs = DEFAULT_POLL_MS): string => {
  const [next, deadline] = [
    now + Math.min(Math.max(pollMs, FASTEST_POLL_MS), LONGEST_WAIT_MS),
    Date.parse(request.deadline_at),
  ]
  return isoTime(now < deadline ? Math.min(next, deadline) : next)
}

export const withReceipt = (attempt: Attempt, given: Receipt, now: number): Attempt => {
  const { request } = attempt
  const handle = given.handle ?? attempt.receipt?.handle
  const receipt =
    given.idempotency_key !== request.idempotency_key
      ? unknownReceipt(request, "the receipt is for another request")
      : isRunning(given) && handle === undefined
        ? unknownReceipt(request, "a running receipt has no handle")
        : { ...given, handle }
  return {
    ...attempt,
    state: "receipt_recorded",
    reason: receipt.message ?? receipt.status,
    receipt,
    since: isoTime(now),
    wake_at: isRunning(receipt) ? nextWake(attempt, now, receipt.poll_after_ms) : null,
  }
}

/** A handle that still does not answer an hour past its deadline is given up. */
export const isLostHandle = ({ request }: Attempt, now: number): boolean =>
  hasPassed(request.deadline_at, now - GIVE_UP_MS)

/**
 * An attempt that is not running, after a look at the world; `effect` is absent while the target is stale.
 * A request whose fate is unknown may still land, so only its effect being seen closes it early.
 */
export const withEffect = (
  attempt: Attempt,
  effect: (ObservedEffect & { readonly snapshot_revision: number }) | undefined,
  now: number,
): Attempt => {
  const into = (state: Attempt["state"], reason: string): Attempt => ({
    ...attempt,
    state,
    reason,
    effect: effect ?? null,
    since: isoTime(now),
    wake_at: null,
  })
  const isFateKnown = attempt.receipt !== null && attempt.receipt.status !== "unknown"
  if (effect?.achieved === true) return into("effect_reconciled", effect.reason ?? "it finished")
  if (effect && isFateKnown) {
    const told = attempt.receipt?.message ?? `the receipt says ${attempt.receipt?.status}`
    return into("effect_reconciled", `${effect.reason ?? "its result was not seen"} (${told})`)
  }
  if (!isFateKnown && attempt.state !== "recovery_required") {
    return into("recovery_required", attempt.receipt?.message ?? "the engine stopped before it had a receipt")
  }
  if (isRecent(Date.parse(attempt.since), now, GIVE_UP_MS)) return attempt
  // After the clock was set back, the hour starts again.
  return hasPassed(attempt.since, now)
    ? into("closed_unknown", "no result was seen in an hour")
    : { ...attempt, since: isoTime(now) }
}

/** How an attempt stands, in a person's words. */
export const outcomeOf = ({ state, effect, receipt }: Attempt): string => {
  if (state === "effect_reconciled")
    return effect?.achieved ? "finished" : receipt?.status === "failed" ? "crashed" : "did not finish"
  return state === "receipt_recorded" ? (receipt?.status ?? "") : state.replaceAll("_", " ")
}

/** 10 s, doubling to 5 min. */
export const retryDelay = (failures: number): number => backoffMs(failures, 10_000, 5 * MINUTE_MS)

/** What a closed attempt leaves its goal with. */
export const afterAttempt = (goal: Goal, attempt: Attempt, now: number): Goal => {
  const next = { ...goal, turns: goal.turns + 1 }
  if (attempt.state === "aborted_before_io") return next
  if (attempt.effect?.achieved === true) return { ...next, failures: 0, retry_at: null, plan: attempt.plan }
  const failures = goal.failures + 1
  return { ...next, failures, retry_at: isoTime(now + retryDelay(failures)), plan: null }
}
