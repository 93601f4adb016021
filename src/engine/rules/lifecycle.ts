import * as Brand from "effect/Brand"
import * as Either from "effect/Either"
import { backoffMs, DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "../../platform/mod.ts"
import type { Capability } from "../plugin/manifest.ts"
import type { Concretized } from "../plugin/protocol.ts"
import { allOf, judge, type Situation } from "./condition.ts"
import { misfits } from "./decoding.ts"
import { fingerprint, hasPassed, isRecent, reasons, type Values } from "./fields.ts"
import { type Case, decide, dispatches } from "./policy.ts"
import {
  type Attempt,
  type Authorization,
  type Autonomy,
  type DesiredEffect,
  type Goal,
  isIn,
  LIVE_GOAL_STATES,
  type ObservedEffect,
  type Receipt,
  type Request,
} from "./records.ts"
import { entityOf, isEvidence, matches } from "./world.ts"
import type { Observation } from "./world-records.ts"

/** What a brain or strategy wants done. None of it is trusted. */
export interface Draft {
  readonly family: string
  readonly entity_id: string
  readonly parameters: Values
  readonly evidence: ReadonlyArray<string>
  readonly snapshot_revision: number
  readonly proposed_by: string
}

/** Why a draft may go no further. `shown` is what its author was given to read. */
export const invalidities = (
  draft: Draft,
  effect: DesiredEffect,
  capability: Capability,
  shown: ReadonlyArray<Observation>,
  situation: Situation,
): ReadonlyArray<string> => {
  const entity = entityOf(situation.world, draft.entity_id)
  const citable = new Set(shown.filter(isEvidence).map(({ id }) => id))
  const isUnmet = judge(effect.condition, { entity_ids: [draft.entity_id] }, situation).truth === false
  return [
    ...reasons(
      draft.snapshot_revision !== situation.world.revision && "its snapshot is not the current one",
      draft.family !== effect.family && `${draft.family} is not the effect's family`,
      !(entity && matches(entity, effect.selector)) && `${draft.entity_id} is not among the effect's entities`,
      !isUnmet && `the effect is not known to be unmet for ${draft.entity_id}`,
      ...draft.evidence.map((id) => !citable.has(id) && `${id} is not evidence that it was shown`),
    ),
    ...misfits(capability.effect_schema, draft.parameters),
  ]
}

type Identity = Pick<Request, "plugin_id" | "family" | "target_id" | "entity_id">

/** The controller's answer as a request. It may shorten the deadline, and change no identity. */
export const toRequest = (
  identity: Identity,
  answer: Concretized,
  capability: Capability,
  now: number,
): Either.Either<Request, ReadonlyArray<string>> => {
  const faults = [
    ...(["plugin_id", "family", "target_id", "entity_id"] as const).flatMap((name) =>
      reasons((answer[name] ?? identity[name]) !== identity[name] && `the controller changed ${name}`),
    ),
    ...misfits(capability.input_schema, answer.parameters),
  ]
  const { parameters, idempotency_key, deadline_ms = capability.deadline_ms } = answer
  const deadline_at = isoTime(now + Math.min(deadline_ms, capability.deadline_ms))
  return faults.length > 0
    ? Either.left(faults)
    : Either.right({ ...identity, parameters, idempotency_key, deadline_at })
}

export const unmetPrecondition = (
  capability: Capability,
  entityId: string,
  situation: Situation,
): string | undefined => {
  const { truth, reason } = allOf(
    capability.preconditions.map((each) => judge(each, { entity_ids: [entityId] }, situation)),
  )
  return truth === true ? undefined : `a precondition is not met: ${reason}`
}

/** What an approval or a rejection covers. The key and the deadline are new each time, so they are left out. */
export const bindingOf = (request: Request, goal: Goal, manifestFingerprint: string): string =>
  fingerprint([{ ...request, idempotency_key: null, deadline_at: null }, goal.id, goal.version, manifestFingerprint])

/** All that a dispatch depends on, read in one transaction. */
export interface Circumstances extends Case {
  readonly autonomy: Autonomy
  readonly goal: Goal
  readonly snapshotRevision: number
  readonly targetIsFresh: boolean
  /** Another open attempt on the resource. */
  readonly rival: string | undefined
}

/** Call it only on an ALLOW. It is bound to the snapshot and goal version that the proposal was made on. */
export const authorize = (
  { request, mandate, autonomy }: Circumstances,
  madeOn: Pick<Authorization, "snapshot_revision" | "goal_version">,
): Authorization => ({
  snapshot_revision: madeOn.snapshot_revision,
  goal_version: madeOn.goal_version,
  request_hash: fingerprint(request),
  expires_at: isoTime(
    Math.min(Date.parse(request.deadline_at), Date.parse(mandate?.expires_at ?? request.deadline_at)),
  ),
  epoch: autonomy.epoch,
  mandate_id: mandate?.id ?? "",
})

/** A request that may be sent now. Only `admit` makes one, and an executor is called with nothing else. */
export type Admitted = Request & Brand.Brand<"Admitted">
const Admitted = Brand.nominal<Admitted>()

export const admit = (
  granted: Authorization,
  circumstances: Circumstances,
): Either.Either<Admitted, ReadonlyArray<string>> => {
  const { request, autonomy, goal, now } = circumstances
  const faults = [
    ...reasons(
      granted.request_hash !== fingerprint(request) && "the authorization is for another request",
      hasPassed(granted.expires_at, now) && "the authorization has expired",
      !dispatches(autonomy.mode) && `the mode is ${autonomy.mode}`,
      granted.epoch !== autonomy.epoch && "the mode was changed",
      granted.snapshot_revision !== circumstances.snapshotRevision && "there is a newer snapshot",
      !circumstances.targetIsFresh && `${request.target_id} is stale`,
      granted.goal_version !== goal.version && `${goal.id} was edited`,
      !isIn(LIVE_GOAL_STATES, goal) && `${goal.id} is ${goal.state}`,
      circumstances.rival !== undefined && `${circumstances.rival} holds the resource`,
    ),
    ...decide(circumstances).reasons,
  ]
  return faults.length > 0 ? Either.left(faults) : Either.right(Admitted(request))
}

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
