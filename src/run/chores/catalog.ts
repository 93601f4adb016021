// What the chores' plugin, `orlop.workspace`, declares. Reading it loads none of the systems that the plugin works on.

import type { PluginApi } from "../../engine/mod.ts"
import { HOUR_MS } from "../../platform/mod.ts"

export const PLUGIN = "orlop.workspace"
export const TARGETS = {
  tasks: `${PLUGIN}.tasks`,
  traces: `${PLUGIN}.traces`,
  graph: `${PLUGIN}.graph`,
  git: `${PLUGIN}.git`,
} as const

export const THRESHOLDS = {
  "quiet-seconds": { fallback: 300, least: 0, about: "how long a transcript must be quiet before it is read" },
  "idle-minutes": { fallback: 30, least: 1, about: "how long an expired claim must show no activity" },
  "failure-sessions": { fallback: 3, least: 2, about: "in how many sessions a failure must recur" },
  "failure-days": { fallback: 7, least: 1, about: "within how many days it must recur" },
  "grace-days": { fallback: 0, least: 0, about: "how long a fact may be out of date before it is flagged" },
} as const
export type Threshold = keyof typeof THRESHOLDS

export interface ChoreSpec {
  readonly family: string
  readonly entity: string
  readonly target: string
  readonly intent: string
  readonly allows: string
  readonly thresholds: ReadonlyArray<Threshold>
  /** It may outlast a dispatch, and is then polled. */
  readonly isSlow?: boolean
}

export const CHORES = {
  refreshTraces: {
    family: "workspace.refresh-traces",
    entity: "workspace:corpus",
    target: TARGETS.traces,
    intent: "Read new transcripts",
    allows: "read this machine's new transcripts into the corpus",
    thresholds: ["quiet-seconds"],
    isSlow: true,
  },
  releaseClaim: {
    family: "workspace.release-claim",
    entity: "workspace:claims",
    target: TARGETS.tasks,
    intent: "Release dead claims",
    allows: "release a claim that has expired and shows no activity, with a note",
    thresholds: ["idle-minutes"],
  },
  fileFailure: {
    family: "workspace.file-failure",
    entity: "workspace:failures",
    target: TARGETS.traces,
    intent: "File tasks for recurring failures",
    allows: "add a task for a failure that recurs, deferred until you have read it",
    thresholds: ["failure-sessions", "failure-days"],
  },
  flagFact: {
    family: "workspace.flag-fact",
    entity: "workspace:facts",
    target: TARGETS.graph,
    intent: "Flag stale facts",
    allows: "add an inbox item for a fact that is stale or cites a deleted file, leaving the fact as it is",
    thresholds: ["grace-days"],
  },
  learn: {
    family: "workspace.learn",
    entity: "workspace:lessons",
    target: TARGETS.traces,
    intent: "Find lessons",
    allows: "look for lessons in new transcripts, which wait in the inbox until you accept them",
    thresholds: [],
    isSlow: true,
  },
} as const satisfies Record<string, ChoreSpec>

export const choreSpecs: ReadonlyArray<ChoreSpec> = Object.values(CHORES)

export const START_AGENT = "workspace.start-agent"
export const slotEntity = (slot: number): string => `workspace:agent:${slot}`
export const preferenceOf = (threshold: Threshold): string => `${PLUGIN}.preference.${threshold}`

export const ROLES = {
  controller: "workspace.controller",
  executor: "workspace.executor",
  oracle: "workspace.oracle",
  compiler: "workspace.goal-compiler",
  observer: "workspace.observer",
} as const

const OBSERVED = ["backlog", "next", "head", "branch", "dirty", "worktrees"]

const NOTHING = { type: "object", additionalProperties: false }

const capability = (family: string, description: string) =>
  ({
    id: `${family}/v1`,
    family,
    description,
    control_layer: "semantic",
    privacy_class: "local",
    idempotent: true,
    effect_schema: NOTHING,
    input_schema: { type: "object", required: ["id", "version"] },
    effect_measurements: ["backlog", "next"],
    conflict_domain: family,
  }) as const

const template = (family: string, risk_class: "low" | "high") =>
  ({ id: family, mode: "maintain", families: [family], risk_class, parameter_schema: NOTHING }) as const

export const choresManifest: PluginApi.Manifest = {
  id: PLUGIN,
  version: "1.0.0",
  description: "keeps Orlop's own tasks, traces and memory in order, and starts agents",
  engine_api: "^1.0.0",
  entry: "built-in",
  needs: { filesystem: true, privacy: ["local"] },
  store: { identity: "workspace", schema_version: 1 },
  declarations: {
    providers: Object.values(TARGETS),
    controllers: [ROLES.controller],
    executors: [ROLES.executor],
    oracles: [ROLES.oracle],
    strategies: choreSpecs.map(({ family }) => family),
    goal_compilers: [ROLES.compiler],
    lifecycle_observers: [ROLES.observer],
    entity_types: ["queue", "repository"],
    observation_types: OBSERVED,
  },
  capabilities: [
    ...choreSpecs.map(({ family, allows, isSlow }) => ({
      ...capability(family, allows),
      invocation_mode: isSlow ? ("task" as const) : ("immediate" as const),
      risk_class: "low" as const,
      deadline_ms: isSlow ? HOUR_MS : 120_000,
    })),
    {
      ...capability(START_AGENT, "start an agent on a ready task, in a worktree of its own"),
      invocation_mode: "task",
      risk_class: "high",
      deadline_ms: 25 * HOUR_MS,
    },
  ],
  preferences: choreSpecs.flatMap(({ family, thresholds }) =>
    thresholds.map((name) => ({
      id: preferenceOf(name),
      family,
      description: THRESHOLDS[name].about,
      value_schema: { type: "integer", minimum: THRESHOLDS[name].least, maximum: 10_000 },
    })),
  ),
  goal_templates: [...choreSpecs.map(({ family }) => template(family, "low")), template(START_AGENT, "high")],
  strategies: choreSpecs.map(({ family, allows }) => ({
    id: family,
    description: allows,
    cognition_route: "deterministic",
    families: [family],
    templates: [family],
  })),
  observation_privacy: OBSERVED.map((property) => ({ property, class: "local" })),
}
