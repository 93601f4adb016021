import type { Manifest } from "../plugin/api.ts"

export const TARGET = "engine.reference-world.warehouse"
export const FAMILY = "warehouse.transfer-bin"
export const TEMPLATE = "warehouse.reserve-minimum"
export const ROUTINE = "warehouse.daily-top-up"
export const STRATEGY = "warehouse.reserve-maintainer"
export const PREFERENCE = "engine.reference-world.preference.reserve-target-band/v1"
export const GRID = "warehouse:grid"
export const INCOMING = "warehouse:bin:incoming"
export const RESERVE = "warehouse:bin:reserve"

const crates = { type: "integer", minimum: 1, maximum: 10 }

const exactly = (properties: Readonly<Record<string, unknown>>) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})

export const warehouseManifest: Manifest = {
  id: "engine.reference-world",
  version: "1.0.0",
  description: "a make-believe warehouse of two bins, for trying the engine out",
  engine_api: "^1.0.0",
  entry: "built-in",
  store: { identity: "warehouse", schema_version: 1 },
  declarations: {
    providers: ["warehouse.provider"],
    controllers: ["warehouse.controller"],
    executors: ["warehouse.executor"],
    oracles: ["warehouse.oracle"],
    specialists: ["warehouse.specialist"],
    strategies: [STRATEGY],
    goal_compilers: ["warehouse.goal-compiler"],
    routine_compilers: ["warehouse.routine-compiler"],
    entity_types: ["warehouse.grid", "warehouse.bin"],
    relation_types: ["contains"],
    observation_types: ["bin.count"],
  },
  capabilities: [
    {
      id: `${FAMILY}/v1`,
      family: FAMILY,
      description: "move crates from the incoming bin until a bin holds at least minimum_count",
      control_layer: "semantic",
      invocation_mode: "task",
      risk_class: "low",
      privacy_class: "local",
      idempotent: true,
      deadline_ms: 5000,
      effect_schema: exactly({ minimum_count: crates }),
      input_schema: exactly({ from: { type: "string" }, to: { type: "string" }, count: crates }),
      limits: { minimum_count: { min: 1, max: 10 }, count: { min: 1, max: 10 } },
      preconditions: [
        { op: "gte", path: "observation:bin.count", value: 1, unit: "crate", selector: { entity_ids: [INCOMING] } },
        { op: "ne", path: "entity:role", value: "incoming" },
      ],
      effect_measurements: ["bin.count"],
      conflict_domain: "warehouse.inventory",
      test_case: { entity_id: RESERVE, parameters: { minimum_count: 4 } },
    },
  ],
  preferences: [
    {
      id: PREFERENCE,
      family: FAMILY,
      description: "how many crates the reserve should hold",
      value_schema: crates,
      unit: "crate",
      promotion_mode: "shadow_low_risk",
    },
  ],
  goal_templates: [
    {
      id: TEMPLATE,
      mode: "maintain",
      families: [FAMILY],
      risk_class: "low",
      parameter_schema: exactly({ minimum_count: crates }),
    },
  ],
  routines: [
    {
      id: ROUTINE,
      family: FAMILY,
      pattern_schema: exactly({ minimum_count: crates, hour: { type: "integer", minimum: 0, maximum: 23 } }),
    },
  ],
  strategies: [
    {
      id: STRATEGY,
      description: "keep each enrolled bin at the limit reserve_minimum_count (default 4)",
      cognition_route: "deterministic",
      families: [FAMILY],
      templates: [TEMPLATE],
    },
  ],
  observation_privacy: [{ property: "bin.count", class: "public" }],
}
