import * as Schema from "effect/Schema"
import { NonBlank } from "../contract/mod.ts"
import { type Setting, setting } from "../project/mod.ts"

export const pluginSources = setting({
  key: "engine.plugins",
  description: "the engine's plugins, as npm package names or absolute folders; they run as you, unconfined",
  schema: Schema.Array(NonBlank),
  fallback: [],
})

export const executiveKind = setting({
  key: "engine.executive",
  description: "what plans the engine's actions: deterministic, or model to send goals to the language model",
  schema: Schema.Literal("deterministic", "model"),
  fallback: "deterministic",
})

export const engineSettings: ReadonlyArray<Setting> = [pluginSources, executiveKind]
