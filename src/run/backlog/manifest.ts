// What the plugin behind `orlop run` declares. Reading it loads none of the systems that the plugin works on.
import type { PluginApi } from "../../engine/mod.ts"
import { DAY_MS } from "../../platform/mod.ts"

export const PLUGIN = "orlop.run"
export const TARGET = `${PLUGIN}.slots`
export const WORK_TASK = "run.work-task"
export const ROLE = "run"

export const LONGEST_RUN_MS = 7 * DAY_MS

/** A slot's `task` is the one that it has in hand or is to take next. Its run `is_over` when no slot has one. */
const OBSERVED = ["task", "has_task", "is_over"]

export const backlogManifest: PluginApi.Manifest = {
  id: PLUGIN,
  version: "1.0.0",
  description: "has agents work through the tasks that a person approved with `orlop run`",
  engine_api: "^1.0.0",
  entry: "built-in",
  needs: { filesystem: true, privacy: ["local"] },
  declarations: {
    providers: [TARGET],
    controllers: [`${ROLE}.controller`],
    executors: [`${ROLE}.executor`],
    oracles: [`${ROLE}.oracle`],
    entity_types: ["slot"],
    observation_types: OBSERVED,
  },
  capabilities: [
    {
      id: `${WORK_TASK}/v1`,
      family: WORK_TASK,
      description: "start an agent on an approved task, in a worktree of its own, and judge its work",
      control_layer: "semantic",
      privacy_class: "local",
      idempotent: true,
      effect_schema: { type: "object", additionalProperties: false },
      input_schema: { type: "object", required: ["run", "slot", "task"] },
      effect_measurements: OBSERVED,
      conflict_domain: WORK_TASK,
      invocation_mode: "task",
      risk_class: "high",
      deadline_ms: LONGEST_RUN_MS + DAY_MS,
    },
  ],
  observation_privacy: OBSERVED.map((property) => ({ property, class: "local" })),
}
