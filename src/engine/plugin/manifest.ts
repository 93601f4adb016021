import * as Schema from "effect/Schema"
import { DAY_MS } from "../../platform/mod.ts"
import { DEFAULT_PRIVACY, Id, Limits, listOf, orDefault, PrivacyClass, RiskClass, Values } from "../rules/fields.ts"
import { CognitionRoute, Condition } from "../rules/records.ts"

export const MANIFEST_FILE = "orlop-plugin.json"
export const ENGINE_API = "1.0.0"

export const PluginId = Schema.String.pipe(
  Schema.filter(
    (id) =>
      /^[a-z][a-z0-9-]{0,63}(\.[a-z0-9][a-z0-9-]{0,63}){0,5}$/.test(id) ||
      "must be lower-case words joined by dots or dashes, such as acme.greenhouse",
  ),
)

/** Its lists are checked against each other, so none may be endless. */
const Ids = orDefault(
  Schema.Array(Id).pipe(Schema.filter((ids) => ids.length <= 1000 || "may list 1,000 ids at most")),
  [],
)
const Description = Schema.optional(Schema.String)
const YEAR_MS = 365 * DAY_MS

export const Capability = Schema.Struct({
  id: Id,
  family: Id,
  description: Description,
  control_layer: Schema.Literal("query", "semantic", "actuator"),
  invocation_mode: Schema.Literal("immediate", "task"),
  risk_class: RiskClass,
  privacy_class: PrivacyClass,
  idempotent: Schema.Boolean,
  deadline_ms: Schema.Int.pipe(Schema.between(1, YEAR_MS)),
  effect_schema: Values,
  input_schema: Values,
  limits: orDefault(Limits, {}),
  preconditions: listOf(Condition),
  /** The observation types in which its effect shows. */
  effect_measurements: Ids,
  conflict_domain: Schema.optional(Id),
  /** A proposal that `plugins test` may really dispatch, twice, on a scratch store. */
  test_case: Schema.optional(Schema.Struct({ entity_id: Id, parameters: Values })),
})
export type Capability = typeof Capability.Type

export const Preference = Schema.Struct({
  id: Id,
  family: Id,
  description: Description,
  value_schema: Values,
  unit: Schema.optional(Schema.String),
  promotion_mode: orDefault(Schema.Literal("explicit_only", "shadow_low_risk"), "explicit_only"),
})
export type Preference = typeof Preference.Type

export const GoalTemplate = Schema.Struct({
  id: Id,
  mode: Schema.Literal("achieve", "maintain"),
  families: Schema.Array(Id),
  risk_class: RiskClass,
  parameter_schema: Values,
})
export type GoalTemplate = typeof GoalTemplate.Type

/** Its gates may be stricter than the engine's, never looser. */
const RoutineTemplate = Schema.Struct({
  id: Id,
  family: Id,
  pattern_schema: Values,
  priority: orDefault(Schema.Finite, 0),
  shadow_days: orDefault(Schema.Finite.pipe(Schema.greaterThanOrEqualTo(7)), 7),
  opportunities: orDefault(Schema.Int.pipe(Schema.greaterThanOrEqualTo(3)), 3),
  agreement: orDefault(Schema.Finite.pipe(Schema.between(0.8, 1)), 0.8),
})

export const StrategySpec = Schema.Struct({
  id: Id,
  description: Description,
  cognition_route: CognitionRoute,
  families: Schema.Array(Id),
  templates: Ids,
  context_plugins: Ids,
  privacy_classes: orDefault(Schema.Array(PrivacyClass), DEFAULT_PRIVACY),
  specialist: Schema.optional(Id),
})

const roles = {
  providers: Ids,
  controllers: Ids,
  executors: Ids,
  oracles: Ids,
  specialists: Ids,
  strategies: Ids,
  goal_compilers: Ids,
  routine_compilers: Ids,
  experience_providers: Ids,
  lifecycle_observers: Ids,
}
export type RoleKind = keyof typeof roles

export const ManifestFile = Schema.Struct({
  id: PluginId,
  version: Schema.String,
  description: Description,
  engine_api: Schema.String,
  entry: Schema.String,
  needs: Schema.optional(
    Schema.Struct({
      network: orDefault(Schema.Boolean, false),
      filesystem: orDefault(Schema.Boolean, false),
      secrets: listOf(Schema.String),
      privacy: listOf(PrivacyClass),
    }),
  ),
  store: Schema.optional(Schema.Struct({ identity: Id, schema_version: Schema.Int.pipe(Schema.positive()) })),
  declarations: Schema.Struct({ ...roles, entity_types: Ids, relation_types: Ids, observation_types: Ids }),
  capabilities: listOf(Capability),
  preferences: listOf(Preference),
  goal_templates: listOf(GoalTemplate),
  routines: listOf(RoutineTemplate),
  strategies: listOf(StrategySpec),
  observation_privacy: listOf(Schema.Struct({ property: Id, class: PrivacyClass })),
})

/** A manifest with its defaults filled in. */
export const Manifest = Schema.typeSchema(ManifestFile)
export type Manifest = typeof Manifest.Type

export const mutates = ({ risk_class }: Capability): boolean => risk_class !== "read_only"
