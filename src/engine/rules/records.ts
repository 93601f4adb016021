// What the engine stores. Every record is plain JSON, and is printed as it stands under `--json`.
import * as Schema from "effect/Schema"
import { recordOf, StringOrNull, Strings } from "../../platform/mod.ts"
import { Id, Limits, PrivacyClass, RiskClass, Time, Values } from "./fields.ts"

const Text = Schema.String
const Count = Schema.Number
const MaybeTime = Schema.NullOr(Time)

export const Mode = Schema.Literal("observe", "supervised", "delegated", "paused")
export type Mode = typeof Mode.Type

export const Autonomy = Schema.Struct({ mode: Mode, epoch: Count })
export type Autonomy = typeof Autonomy.Type

export const Lease = Schema.Struct({ owner: Text, generation: Count, expires_at: Time })
export type Lease = typeof Lease.Type

/** Every part that is given must hold. */
export const Selector = Schema.Struct({
  entity_ids: Schema.optional(Schema.Array(Id)),
  target_ids: Schema.optional(Schema.Array(Id)),
  entity_type: Schema.optional(Text),
  attributes: Schema.optional(Values),
})
export type Selector = typeof Selector.Type

export const Leaf = Schema.Struct({
  op: Schema.Literal("eq", "ne", "lt", "lte", "gt", "gte", "exists", "count", "changed", "within", "duration"),
  path: Text.pipe(Schema.pattern(/^(observation:.+|entity:.+|world:entity_count|target_revision:.+)$/)),
  value: Schema.optional(Schema.Unknown),
  unit: Schema.optional(Text),
  /** In place of the selector of the effect, goal or request that the condition belongs to. */
  selector: Schema.optional(Selector),
  window_seconds: Schema.optional(Schema.NonNegative),
  duration_seconds: Schema.optional(Schema.NonNegative),
})
export type Leaf = typeof Leaf.Type

export type Condition = Leaf | { readonly op: "all" | "any" | "not"; readonly children: ReadonlyArray<Condition> }

export const Condition: Schema.Schema<Condition> = Schema.Union(
  Leaf,
  Schema.Struct({
    op: Schema.Literal("all", "any", "not"),
    children: Schema.Array(Schema.suspend(() => Condition)).pipe(Schema.minItems(1)),
  }),
).annotations({ identifier: "Condition" })

export const DesiredEffect = Schema.Struct({
  id: Id,
  family: Id,
  selector: Selector,
  condition: Condition,
  parameters: Values,
})
export type DesiredEffect = typeof DesiredEffect.Type

export const Budget = Schema.Struct({
  actions_per_hour: Schema.optional(Schema.NonNegativeInt),
  actions_per_entity_per_hour: Schema.optional(Schema.NonNegativeInt),
  brain_calls_per_day: Schema.optional(Schema.NonNegativeInt),
  tokens_per_day: Schema.optional(Schema.NonNegativeInt),
})
export type Budget = typeof Budget.Type

/** What a goal asks for, apart from who granted it and how it is going. */
export const GoalSpec = Schema.Struct({
  intent: Text,
  mode: Schema.Literal("achieve", "maintain"),
  priority: Count,
  preferences: Values,
  constraints: Schema.Array(Condition),
  stop_conditions: Schema.Array(Condition),
  desired_effects: Schema.Array(DesiredEffect),
})
export type GoalSpec = typeof GoalSpec.Type

export const Scope = Schema.Struct({ plugin_id: Text, target_ids: Strings, entity_ids: Strings, families: Strings })
export type Scope = typeof Scope.Type

/** What was last put to a brain or strategy, and when to ask again although nothing has changed. */
const Memo = { considered: StringOrNull, wake_at: MaybeTime }

export const LIVE_GOAL_STATES = ["active", "monitoring", "uncertain", "waiting", "degraded"] as const

export const Goal = Schema.Struct({
  id: Text,
  version: Count,
  state: Schema.Literal(...LIVE_GOAL_STATES, "completed", "abandoned"),
  reason: Text,
  ...GoalSpec.fields,
  scope: Scope,
  resources: Strings,
  budget: Budget,
  mandate_id: Text,
  template: Schema.NullOr(Schema.Struct({ id: Text, parameters: Values })),
  /** The enrollment whose strategy made it, and alone drives it. */
  enrollment_id: StringOrNull,
  routine_id: StringOrNull,
  created_at: Time,
  ...Memo,
  /** Rises whenever one of its proposals or attempts is settled. */
  turns: Count,
  failures: Count,
  retry_at: MaybeTime,
  /** The parameters that last achieved an effect, and a fingerprint of what they relied on. */
  plan: Schema.NullOr(Schema.Struct({ key: Text, parameters: Values })),
})
export type Goal = typeof Goal.Type

export const Mandate = Schema.Struct({
  id: Text,
  ...Scope.fields,
  limits: Limits,
  privacy: Schema.Array(PrivacyClass),
  permissions: Strings,
  valid_from: Time,
  expires_at: Time,
  /** Of the plugin's manifest, by family. */
  fingerprints: recordOf(Text),
  enrollment_id: StringOrNull,
  granted_by: Text,
  created_at: Time,
  revoked: Schema.Boolean,
})
export type Mandate = typeof Mandate.Type

export const CognitionRoute = Schema.Literal("deterministic", "executive", "specialist", "hybrid")

export const Enrollment = Schema.Struct({
  id: Text,
  state: Schema.Literal("enabled", "disabled", "expired", "drifted"),
  reason: Text,
  ...Scope.fields,
  strategy_id: Text,
  template_ids: Strings,
  context_plugin_ids: Strings,
  privacy: Schema.Array(PrivacyClass),
  cognition_route: CognitionRoute,
  /** Ranges bind requests; any other value is a setting that the strategy reads. */
  limits: Values,
  budget: Budget,
  control_existing_goals: Schema.Boolean,
  instantiate_goal_templates: Schema.Boolean,
  promote_proven_routines: Schema.Boolean,
  resources: Strings,
  fingerprints: Schema.Struct({ manifest: Text, strategy: Text, templates: Text }),
  granted_by: Text,
  created_at: Time,
  expires_at: Time,
  ...Memo,
  /** What the strategy last asked for, which stands until it is asked again. */
  directive: Schema.NullOr(
    Schema.Struct({
      goal_id: Text,
      brain: Schema.NullOr(Schema.Literal("executive", "specialist")),
      parameters: Schema.NullOr(Values),
    }),
  ),
})
export type Enrollment = typeof Enrollment.Type

export const Request = Schema.Struct({
  plugin_id: Text,
  family: Text,
  target_id: Text,
  entity_id: Text,
  parameters: Values,
  idempotency_key: Text,
  deadline_at: Time,
})
export type Request = typeof Request.Type

export const PolicyDecision = Schema.Struct({
  outcome: Schema.Literal("ALLOW", "REQUIRE_APPROVAL", "DEFER", "DENY"),
  reasons: Strings,
})
export type PolicyDecision = typeof PolicyDecision.Type

export const OPEN_PROPOSAL_STATES = ["pending_approval", "approved"] as const

export const Proposal = Schema.Struct({
  id: Text,
  state: Schema.Literal("shadow", "pending_approval", "approved", "dispatched", "rejected", "deferred", "superseded"),
  reason: Text,
  goal_id: Text,
  goal_version: Count,
  effect_id: Text,
  enrollment_id: StringOrNull,
  family: Text,
  target_id: Text,
  entity_id: Text,
  resource: Text,
  risk: RiskClass,
  parameters: Values,
  snapshot_revision: Count,
  evidence: Strings,
  proposed_by: Text,
  /** Null when the proposal did not pass validation. */
  request: Schema.NullOr(Request),
  summary: Text,
  /** What an approval covers: the request's identities and parameters, and the goal and manifest behind them. */
  binding: StringOrNull,
  policy: PolicyDecision,
  created_at: Time,
  decision: Schema.NullOr(Schema.Struct({ by: Text, at: Time, epoch: Count })),
  superseded_by: StringOrNull,
})
export type Proposal = typeof Proposal.Type

export const Authorization = Schema.Struct({
  request_hash: Text,
  expires_at: Time,
  epoch: Count,
  snapshot_revision: Count,
  goal_version: Count,
  mandate_id: Text,
})
export type Authorization = typeof Authorization.Type

export const Receipt = Schema.Struct({
  idempotency_key: Text,
  status: Schema.Literal("accepted", "running", "succeeded", "partial", "failed", "cancelled", "unknown"),
  handle: Schema.optional(Text),
  poll_after_ms: Schema.optional(Schema.NonNegative),
  message: Schema.optional(Text),
  result: Schema.optional(Values),
})
export type Receipt = typeof Receipt.Type

export const ObservedEffect = Schema.Struct({ achieved: Schema.NullOr(Schema.Boolean), reason: Schema.optional(Text) })
export type ObservedEffect = typeof ObservedEffect.Type

export const OPEN_ATTEMPT_STATES = ["prepared", "receipt_recorded", "recovery_required"] as const

export const Attempt = Schema.Struct({
  id: Text,
  state: Schema.Literal(...OPEN_ATTEMPT_STATES, "aborted_before_io", "effect_reconciled", "closed_unknown"),
  reason: Text,
  proposal_id: Text,
  goal_id: Text,
  /** The enrollment or goal whose budget it spends. */
  payer: Text,
  resource: Text,
  summary: Text,
  request: Request,
  authorization: Authorization,
  lease_generation: Count,
  receipt: Schema.NullOr(Receipt),
  effect: Schema.NullOr(Schema.Struct({ ...ObservedEffect.fields, snapshot_revision: Count })),
  plan: Goal.fields.plan,
  created_at: Time,
  /** When it entered its state. */
  since: Time,
  wake_at: MaybeTime,
})
export type Attempt = typeof Attempt.Type

export const BrainCall = Schema.Struct({
  id: Text,
  payer: Text,
  brain: Text,
  model: StringOrNull,
  input_hash: Text,
  outcome: Text,
  tokens: Count,
  created_at: Time,
})
export type BrainCall = typeof BrainCall.Type

export const Shadow = Schema.Struct({
  id: Text,
  state: Schema.Literal("open", "agreed", "contradicted", "unanswered", "aided"),
  proposal_id: Text,
  goal_id: Text,
  family: Text,
  entity_id: Text,
  resource: Text,
  parameters: Values,
  condition: Condition,
  preferences: Values,
  gap: Schema.NullOr(Count),
  snapshot_revision: Count,
  created_at: Time,
})
export type Shadow = typeof Shadow.Type

export const Signal = Schema.Struct({
  /** Unique among its provider's signals. */
  id: Id,
  entity_id: Id,
  preference: Schema.optional(Id),
  old_value: Schema.optional(Schema.Unknown),
  new_value: Schema.optional(Schema.Unknown),
  context: Schema.optional(Values),
  at: Text.pipe(Schema.filter((time) => !Number.isNaN(Date.parse(time)) || "must be an ISO 8601 time")),
  /** The owner said so, rather than merely did so. */
  explicit: Schema.optional(Schema.Boolean),
  routine: Schema.optional(Schema.Struct({ template: Id, pattern: Values })),
})
export type Signal = typeof Signal.Type

export const Example = Schema.Struct({
  id: Text,
  /** The entity, and the preference or routine template. */
  topic: Text,
  value: Schema.Unknown,
  context: Values,
  explicit: Schema.Boolean,
  at: Time,
  created_at: Time,
})
export type Example = typeof Example.Type

export const Candidate = Schema.Struct({
  id: Text,
  state: Schema.Literal("shadow", "promoted", "rejected", "rolled_back"),
  reason: Text,
  goal_id: Text,
  preference: Text,
  topic: Text,
  value: Schema.Unknown,
  examples: Count,
  evidence_since: Time,
  created_at: Time,
  shadow_until: Time,
  decided_at: MaybeTime,
  undo: Schema.NullOr(Schema.Struct({ value: Schema.Unknown, goal_version: Count })),
})
export type Candidate = typeof Candidate.Type

const ClockTime = Text.pipe(Schema.pattern(/^([01]\d|2[0-3]):[0-5]\d$/))

export const Recurrence = Schema.Struct({ from: ClockTime, until: ClockTime, time_zone: Schema.optional(Text) })
export type Recurrence = typeof Recurrence.Type

export const LIVE_ROUTINE_STATES = ["active", "dormant", "guard_uncertain", "conflicted", "suspended"] as const

export const OPEN_ROUTINE_STATES = ["shadow", "ready_for_approval", ...LIVE_ROUTINE_STATES] as const

export const Routine = Schema.Struct({
  id: Text,
  state: Schema.Literal("shadow", "ready_for_approval", "rejected", ...LIVE_ROUTINE_STATES, "rolled_back"),
  reason: Text,
  template_id: Text,
  topic: Text,
  pattern: Values,
  goal: GoalSpec,
  scope: Scope,
  resources: Strings,
  fingerprints: Mandate.fields.fingerprints,
  guard: Condition,
  recurrence: Schema.NullOr(Recurrence),
  cooldown_seconds: Count,
  priority: Count,
  conflict_key: Text,
  gates: Schema.Struct({ shadow_days: Count, opportunities: Count, agreement: Count }),
  created_at: Time,
  decided_at: MaybeTime,
  /** `opened_at` is the open opportunity; `spent` keeps one lasting stretch from counting twice. */
  trial: Schema.Struct({ opened_at: MaybeTime, spent: Schema.Boolean, agreed: Count, missed: Count }),
  goal_id: StringOrNull,
  /** The effect held, under a true guard, when it was last looked at. */
  held: Schema.Boolean,
  rest_until: MaybeTime,
  opposed_at: Schema.Array(Time),
})
export type Routine = typeof Routine.Type

export const EngineEvent = Schema.Struct({
  id: Text,
  type: Text,
  subject: Text,
  message: Text,
  data: Values,
  created_at: Time,
})
export type EngineEvent = typeof EngineEvent.Type

export const PluginFailure = Schema.Struct({ plugin: Text, reason: Text })
export type PluginFailure = typeof PluginFailure.Type

export const isIn = (states: ReadonlyArray<string>, { state }: { readonly state: string }): boolean =>
  states.includes(state)
