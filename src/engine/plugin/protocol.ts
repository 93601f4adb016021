// What roles answer. The engine decodes every answer, so a plugin's mistake stays that plugin's.
import * as Schema from "effect/Schema"
import { StringOrNull, Strings } from "../../platform/mod.ts"
import { Id, listOf, orDefault, Values } from "../rules/fields.ts"
import { Condition, DesiredEffect, Recurrence, Signal } from "../rules/records.ts"

const Text = Schema.optional(Schema.String)
const Seconds = Schema.Number.pipe(Schema.between(1, 366 * 86_400))

export const Concretized = Schema.Struct({
  parameters: Values,
  idempotency_key: Schema.NonEmptyString,
  deadline_ms: Schema.optional(Schema.Positive),
  /** One line for the person who approves it. */
  summary: Text,
  plugin_id: Text,
  family: Text,
  target_id: Text,
  entity_id: Text,
})
export type Concretized = typeof Concretized.Type

export const Advice = Schema.Struct({
  /** Null declines to advise. */
  parameters: Schema.NullOr(Values),
  evidence: Schema.optional(Strings),
  reason: Text,
})
export type Advice = typeof Advice.Type

export const GoalDraft = Schema.Struct({
  intent: Schema.String,
  priority: orDefault(Schema.Finite, 0),
  preferences: orDefault(Values, {}),
  constraints: listOf(Condition),
  stop_conditions: listOf(Condition),
  desired_effects: Schema.Array(DesiredEffect),
})

export const RoutineDraft = Schema.Struct({
  goal: GoalDraft,
  guard: Condition,
  recurrence: Schema.optional(Recurrence),
  cooldown_seconds: orDefault(Schema.NonNegative, 0),
  conflict_key: Text,
})

const Candidate = Schema.Struct({ template: Id, entity_id: Id, parameters: Values })

export const StrategyDecision = Schema.Union(
  Schema.Struct({ kind: Schema.Literal("NOOP"), reason: Text }),
  Schema.Struct({ kind: Schema.Literal("DEFER"), seconds: Seconds, reason: Text }),
  Schema.Struct({
    kind: Schema.Literal("PROPOSE_EFFECT"),
    goal_id: Id,
    parameters: Schema.optional(Values),
    evidence: Advice.fields.evidence,
  }),
  Schema.Struct({
    kind: Schema.Literal("PROPOSE_GOAL_CANDIDATE"),
    candidate: Candidate,
    evidence: Advice.fields.evidence,
  }),
  Schema.Struct({
    kind: Schema.Literal("REQUEST_EXECUTIVE", "REQUEST_SPECIALIST"),
    goal_id: Schema.optional(Id),
    candidate: Schema.optional(Candidate),
  }),
)
export type StrategyDecision = typeof StrategyDecision.Type

export const SignalPage = Schema.Struct({ signals: Schema.Array(Signal), cursor: StringOrNull })

/** Every field is always there, as a model's strict output format demands. */
export const ExecutiveDecision = Schema.Struct({
  action: Schema.Literal("propose_effect", "consult_specialist", "query_world", "wait", "complete", "abandon"),
  entity_id: StringOrNull,
  parameters: Schema.NullOr(Values),
  evidence: Strings,
  reason: Schema.String,
})
export type ExecutiveDecision = typeof ExecutiveDecision.Type
