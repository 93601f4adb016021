// Granting, editing and ending what the engine may do. Each runs inside its caller's write transaction.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { DAY_MS, isoNow, isoTime } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { Overlap } from "../errors.ts"
import { DEFAULT_PRIVACY } from "../rules/fields.ts"
import {
  type Enrollment,
  type Goal,
  type GoalSpec,
  isIn,
  LIVE_GOAL_STATES,
  type Mandate,
  type Proposal,
  type Scope,
} from "../rules/records.ts"
import { hasPassed } from "../rules/timing.ts"
import { Enrollments, enabledEnrollments, Goals, liveGoals, log, Mandates, openProposals, Proposals } from "./tables.ts"

export const LEARNING_PERMISSION = "learning.low-risk"

export type Terms = Pick<
  Mandate,
  "limits" | "privacy" | "permissions" | "expires_at" | "fingerprints" | "enrollment_id" | "granted_by"
>

/** What a person's mandate has unless it is given more: a year, and no limits of its own. */
export const personalTerms = (granted_by: string, fingerprints: Terms["fingerprints"], now: number): Terms => ({
  limits: {},
  privacy: DEFAULT_PRIVACY,
  permissions: [],
  expires_at: isoTime(now + 365 * DAY_MS),
  fingerprints,
  enrollment_id: null,
  granted_by,
})

/** A mandate under an enrollment has no more than that enrollment, and ends with it. */
export const termsUnder = (enrollment: Enrollment, fingerprints: Terms["fingerprints"]): Terms => ({
  limits: {},
  privacy: enrollment.privacy,
  permissions: [],
  expires_at: enrollment.expires_at,
  fingerprints,
  enrollment_id: enrollment.id,
  granted_by: enrollment.granted_by,
})

export type Origin = Pick<Goal, "resources" | "budget" | "template" | "enrollment_id" | "routine_id">

/** Stores a goal with the mandate that covers exactly its scope. */
export const grantGoal = Effect.fnUntraced(function* (
  spec: GoalSpec,
  scope: Scope,
  origin: Origin,
  terms: Terms,
): Effect.fn.Return<Goal, SqlError, SqlClient> {
  const valid_from = yield* isoNow
  const mandate = yield* Mandates.add({ ...scope, ...terms, valid_from, revoked: false })
  const goal = yield* Goals.add({
    ...spec,
    ...origin,
    scope,
    version: 1,
    state: "uncertain",
    reason: "not yet looked at",
    mandate_id: mandate.id,
    considered: null,
    wake_at: null,
    turns: 0,
    failures: 0,
    retry_at: null,
    plan: null,
  })
  yield* log("goal_saved", goal.id, `${origin.enrollment_id ?? terms.granted_by} set the goal: ${goal.intent}`, {
    goal,
    mandate,
  })
  return goal
})

export const editGoal = (goal: Goal, changes: Partial<GoalSpec & Pick<Goal, "template">>, why: string): Query<Goal> =>
  Effect.tap(Goals.save({ ...goal, ...changes, version: goal.version + 1, failures: 0, retry_at: null }), (edited) =>
    log("goal_saved", goal.id, `version ${edited.version}: ${why}`, { goal: edited }),
  )

export const supersede = (proposal: Proposal, reason: string, by: string | null = null): Query<Proposal> =>
  Effect.zipLeft(
    Proposals.save({ ...proposal, state: "superseded", reason, superseded_by: by }),
    log("proposal_superseded", proposal.id, `superseded: ${reason}`),
  )

/** Ends a goal for good, with its mandate and whatever of it waits for approval. */
export const endGoal = Effect.fnUntraced(function* (
  id: string,
  state: "completed" | "abandoned",
  reason: string,
): Effect.fn.Return<Goal, SqlError, SqlClient> {
  const goal = yield* Goals.load(id)
  if (!isIn(LIVE_GOAL_STATES, goal)) return goal
  yield* Mandates.save({ ...(yield* Mandates.load(goal.mandate_id)), revoked: true })
  for (const proposal of yield* openProposals) {
    if (proposal.goal_id === id) yield* supersede(proposal, `${id} was ${state}`)
  }
  const ended = yield* Goals.save({ ...goal, state, reason, wake_at: null })
  yield* log("goal_ended", id, `${state}: ${reason}`, { goal: ended })
  return ended
})

export const endEnrollment = Effect.fnUntraced(function* (
  id: string,
  state: Exclude<Enrollment["state"], "enabled">,
  reason: string,
) {
  const enrollment = yield* Enrollments.load(id)
  if (enrollment.state !== "enabled") return enrollment
  for (const goal of yield* liveGoals) {
    if (goal.enrollment_id === id) yield* endGoal(goal.id, "abandoned", `${id} is ${state}`)
  }
  for (const proposal of yield* openProposals) {
    if (proposal.enrollment_id === id) yield* supersede(proposal, `${id} is ${state}`)
  }
  yield* log("enrollment_ended", id, `${state}: ${reason}`)
  return yield* Enrollments.save({ ...enrollment, state, reason, directive: null, wake_at: null })
})

export const overlaps = (resources: ReadonlyArray<string>) => (owner: { readonly resources: ReadonlyArray<string> }) =>
  owner.resources.some((resource) => resources.includes(resource))

/** An enrollment owns its resources. */
export const requireUnenrolled = Effect.fnUntraced(function* (resources: ReadonlyArray<string>) {
  const now = yield* Clock.currentTimeMillis
  for (const owner of (yield* enabledEnrollments).filter(overlaps(resources))) {
    if (hasPassed(owner.expires_at, now)) yield* endEnrollment(owner.id, "expired", "its time ran out")
    else {
      yield* new Overlap({
        message: `${owner.id} already looks after ${owner.entity_ids.join(", ")}`,
        hint: command`engine autonomy disable ${owner.id}`,
      })
    }
  }
})
