// A scripted plugin: tanks that can be filled, with a hook in every role. Its executor is deliberately not idempotent.
import { builtIn, observed } from "../../src/engine/mod.ts"

export const LEVEL = "lab.preference.level"
const amount = { type: "integer" }
const object = (properties) => ({ type: "object", properties, additionalProperties: false })

const capability = (family, risk_class) => ({
  id: `${family}/v1`,
  family,
  control_layer: "semantic",
  invocation_mode: "task",
  risk_class,
  privacy_class: "local",
  idempotent: false,
  deadline_ms: 60_000,
  effect_schema: object({ level: amount }),
  input_schema: object({ amount }),
  limits: { amount: { min: 1, max: 10 } },
  conflict_domain: "water",
})

const template = (id, family, risk_class, mode = "maintain") => ({
  id,
  mode,
  families: [family],
  risk_class,
  parameter_schema: { type: "object" },
})

export const labManifest = (route = "deterministic") => ({
  id: "lab",
  version: "1.0.0",
  engine_api: "^1",
  entry: "index.js",
  declarations: {
    providers: ["provider"],
    controllers: ["controller"],
    executors: ["executor"],
    oracles: ["oracle"],
    specialists: ["specialist"],
    strategies: ["keeper"],
    goal_compilers: ["goals"],
    routine_compilers: ["routines"],
    experience_providers: ["diary"],
    lifecycle_observers: ["listener"],
    entity_types: ["tank"],
    relation_types: ["feeds"],
    observation_types: ["level", "secret", "open"],
  },
  capabilities: [capability("lab.fill", "low"), capability("lab.flood", "high")],
  preferences: [
    {
      id: LEVEL,
      family: "lab.fill",
      value_schema: { type: "integer", minimum: 1, maximum: 50 },
      promotion_mode: "shadow_low_risk",
    },
  ],
  goal_templates: [
    template("keep", "lab.fill", "low"),
    template("reach", "lab.fill", "low", "achieve"),
    template("flood", "lab.flood", "high"),
  ],
  routines: [{ id: "morning", family: "lab.fill", pattern_schema: { type: "object" } }],
  strategies: [
    {
      id: "keeper",
      cognition_route: route,
      families: ["lab.fill", "lab.flood"],
      templates: ["keep", "flood"],
      specialist: "specialist",
      context_plugins: ["engine.reference-world"],
    },
  ],
  observation_privacy: [
    { property: "level", class: "local" },
    { property: "open", class: "local" },
  ],
})

const draft = (family, entity_id, { level, property = "level", ...rest }) => ({
  intent: `keep ${entity_id} full`,
  preferences: { [LEVEL]: level },
  desired_effects: [
    {
      id: "full",
      family,
      selector: { entity_ids: [entity_id] },
      condition: { op: "gte", path: `observation:${property}`, value: { preference: LEVEL } },
      parameters: { level: { preference: LEVEL } },
    },
  ],
  ...rest,
})

export const makeLab = (manifest = labManifest()) => {
  const families = ["lab.fill", "lab.flood"]
  const lab = {
    levels: { "tank:a": 0, "tank:b": 0 },
    grade: "OBSERVED",
    open: true,
    /** Fills wait for a poll. */
    slow: false,
    configuration: {},
    /** Replaces a role's method, and is given the usual one last. */
    hooks: {},
    calls: { dispatch: [], poll: [], cancel: [], advise: [], evaluate: [], notify: [] },
    signals: [],
    jobs: new Map(),
    pour: ({ entity_id, parameters }) => {
      lab.levels[entity_id] += parameters.amount
    },
  }
  const hooked =
    (name, usual) =>
    (...args) => {
      lab.calls[name]?.push(args[0])
      return lab.hooks[name] ? lab.hooks[name](...args, () => usual(...args)) : usual(...args)
    }
  const receipt = ({ idempotency_key }, status) => ({ idempotency_key, status, handle: idempotency_key })

  const roles = {
    get configuration() {
      return lab.configuration
    },
    providers: [
      {
        id: "provider",
        target_id: "lab.room",
        poll_seconds: 2,
        freshness_seconds: 10,
        discover: hooked("discover", () => [...families, "lab.mystery"]),
        subscribe: hooked("subscribe", () => () => {}),
        observe: hooked("observe", () => ({
          target_id: "lab.room",
          coverage: "complete",
          entities: Object.keys(lab.levels).map((id) => ({ id, type: "tank" })),
          observations: Object.entries(lab.levels).flatMap(([entity_id, value]) => [
            { entity_id, property: "level", value, grade: lab.grade },
            { entity_id, property: "open", value: lab.open },
            { entity_id, property: "secret", value: 0 },
          ]),
        })),
      },
    ],
    controllers: [
      {
        id: "controller",
        families,
        concretize: hooked("concretize", ({ proposal: { entity_id, parameters, nonce }, world }) => ({
          parameters: { amount: parameters.level - observed(world, entity_id, "level") },
          idempotency_key: nonce,
        })),
      },
    ],
    executors: [
      {
        id: "executor",
        families,
        dispatch: hooked("dispatch", (request) => {
          if (lab.slow) lab.jobs.set(request.idempotency_key, request)
          else lab.pour(request)
          return receipt(request, lab.slow ? "running" : "succeeded")
        }),
        poll: hooked("poll", (handle, request) => {
          if (lab.jobs.delete(handle)) lab.pour(request)
          return receipt(request, "succeeded")
        }),
        cancel: hooked("cancel", (handle, request) =>
          receipt(request, lab.jobs.delete(handle) ? "cancelled" : "succeeded"),
        ),
      },
    ],
    oracles: [
      {
        id: "oracle",
        families,
        reconcile: hooked("reconcile", ({ request: { entity_id, parameters }, before, after }) => ({
          achieved: observed(after, entity_id, "level") >= observed(before, entity_id, "level") + parameters.amount,
        })),
      },
    ],
    specialists: [
      { id: "specialist", families, advise: hooked("advise", ({ effect }) => ({ parameters: effect.parameters })) },
    ],
    strategies: [
      {
        id: "keeper",
        evaluate: hooked("evaluate", ({ entity_ids: [entity_id] }) => ({
          kind: "PROPOSE_GOAL_CANDIDATE",
          candidate: { template: "keep", entity_id, parameters: { level: 5 } },
        })),
      },
    ],
    goal_compilers: [
      {
        id: "goals",
        templates: ["keep", "reach", "flood"],
        compile: hooked("compile", ({ template, entity_id, parameters }) =>
          draft(template === "flood" ? "lab.flood" : "lab.fill", entity_id, parameters),
        ),
      },
    ],
    routine_compilers: [
      {
        id: "routines",
        templates: ["morning"],
        compile: hooked("compileRoutine", ({ entity_id, pattern }) => ({
          goal: draft("lab.fill", entity_id, pattern),
          guard: { op: "eq", path: "observation:open", value: true, selector: { entity_ids: [entity_id] } },
          cooldown_seconds: 600,
        })),
      },
    ],
    experience_providers: [
      {
        id: "diary",
        read: hooked("read", (cursor) => ({
          signals: lab.signals.slice(Number(cursor)),
          cursor: String(lab.signals.length),
        })),
      },
    ],
    lifecycle_observers: [{ id: "listener", notify: hooked("notify", () => {}) }],
  }
  return Object.assign(lab, {
    installed: builtIn(manifest, () =>
      Object.fromEntries(Object.entries(roles).filter(([kind]) => manifest.declarations[kind]?.length !== 0)),
    ),
  })
}
