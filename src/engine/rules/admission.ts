// The checks between a plan and its dispatch: draft, request, authorization, admission.
import * as Brand from "effect/Brand"
import * as Either from "effect/Either"
import { isoTime } from "../../platform/mod.ts"
import type { Capability } from "../plugin/manifest.ts"
import type { Concretized } from "../plugin/protocol.ts"
import { allOf, judge, type Situation } from "./condition.ts"
import { misfits } from "./decoding.ts"
import { fingerprint, reasons, type Values } from "./fields.ts"
import { type Case, decide, dispatches } from "./policy.ts"
import {
  type Authorization,
  type Autonomy,
  type DesiredEffect,
  type Goal,
  isIn,
  LIVE_GOAL_STATES,
  type Request,
} from "./records.ts"
import { hasPassed } from "./timing.ts"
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
