import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import type { Query } from "../../store/mod.ts"
import type { Values } from "../rules/fields.ts"
import * as Records from "../rules/records.ts"
import { table } from "./table.ts"

export const Goals = table({
  name: "engine_goals",
  schema: Records.Goal,
  keys: ({ state, scope }) => [state, scope.plugin_id],
  listing: command`engine goals list`,
})

export const Mandates = table({
  name: "engine_mandates",
  schema: Records.Mandate,
  keys: ({ revoked, plugin_id }) => [revoked ? "revoked" : "granted", plugin_id],
  listing: command`engine goals list`,
})

export const Enrollments = table({
  name: "engine_enrollments",
  schema: Records.Enrollment,
  keys: ({ state, plugin_id }) => [state, plugin_id],
  listing: command`engine autonomy list`,
})

export const Proposals = table({
  name: "engine_proposals",
  schema: Records.Proposal,
  keys: ({ state, resource }) => [state, resource],
  listing: command`engine autonomy proposals list`,
})

export const Attempts = table({
  name: "engine_attempts",
  schema: Records.Attempt,
  keys: ({ state, payer }) => [state, payer],
  listing: command`engine autonomy attempts list`,
})

export const BrainCalls = table({
  name: "engine_brain_calls",
  schema: Records.BrainCall,
  keys: ({ brain, payer }) => [brain, payer],
  listing: command`engine log`,
})

export const Shadows = table({
  name: "engine_shadows",
  schema: Records.Shadow,
  keys: ({ state, resource }) => [state, resource],
  listing: command`engine autonomy shadow-report`,
})

export const Examples = table({
  name: "engine_examples",
  schema: Records.Example,
  keys: ({ explicit, topic }) => [explicit ? "explicit" : "inferred", topic],
  listing: command`engine learning status`,
})

export const Candidates = table({
  name: "engine_candidates",
  schema: Records.Candidate,
  keys: ({ state, goal_id }) => [state, goal_id],
  listing: command`engine learning status`,
})

export const Routines = table({
  name: "engine_routines",
  schema: Records.Routine,
  keys: ({ state, topic }) => [state, topic],
  listing: command`engine routines list`,
})

export const Events = table({
  name: "engine_events",
  schema: Records.EngineEvent,
  keys: ({ type, subject }) => [type, subject],
  listing: command`engine log`,
})

/** Appends to the audit trail, in the transaction that makes the change. */
export const log = (type: string, subject: string, message: string, data: Values = {}): Query =>
  Effect.asVoid(Events.add({ type, subject, message, data }))

export const liveGoals = Goals.list({ states: Records.LIVE_GOAL_STATES })
export const enabledEnrollments = Enrollments.list({ states: ["enabled"] })
export const openAttempts = Attempts.list({ states: Records.OPEN_ATTEMPT_STATES })
export const openProposals = Proposals.list({ states: Records.OPEN_PROPOSAL_STATES })
