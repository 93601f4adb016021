import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import * as Engine from "../../../engine/mod.ts"
import { layerModels } from "../../../model/mod.ts"
import { choresPlugin, layerChoresSetup } from "../../../run/mod.ts"
import type { Command } from "../../cli/tree.ts"
import { layerAgentHost } from "../agent-host.ts"
import type { Core } from "../core.ts"
import { layerPluginHost } from "../plugin-host.ts"
import { layerRanker } from "../ranker.ts"
import { layerShell } from "../shell.ts"
import * as Trace from "./trace.ts"

type Own = Engine.PluginHost | Engine.ModelBrain | Engine.BuiltInPlugins | Engine.ChoresSetup

const builtInPlugins = Layer.effect(
  Engine.BuiltInPlugins,
  Effect.map(choresPlugin, (workspace) => [Engine.referenceWarehouse, workspace]),
).pipe(Layer.provide(Layer.mergeAll(layerShell, Trace.layer, layerRanker, layerAgentHost)))

export const layer: Layer.Layer<Own, never, Core> = Layer.mergeAll(
  layerPluginHost,
  Layer.provide(Engine.ModelBrain.layer, layerModels),
  builtInPlugins,
  layerChoresSetup,
)

export const commands: ReadonlyArray<Command> = provideAll(layer, [
  Engine.setup,
  Engine.run,
  Engine.observe,
  Engine.canary,
  Engine.shadowReport,
  ...Object.values(Engine.AttemptOperations),
  ...Object.values(Engine.EnrollmentOperations),
  ...Object.values(Engine.GoalOperations),
  ...Object.values(Engine.LearningOperations),
  ...Object.values(Engine.ModeOperations),
  ...Object.values(Engine.PluginOperations),
  ...Object.values(Engine.ProposalOperations),
  ...Object.values(Engine.RoutineOperations),
  ...Object.values(Engine.StatusOperations),
  ...Object.values(Engine.StoreOperations),
  ...Object.values(Engine.StrategyOperations),
])
