import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import * as Engine from "../../../engine/mod.ts"
import { layerModels } from "../../../model/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerPluginHost } from "../plugin-host.ts"

type Own = Engine.PluginHost | Engine.ModelBrain | Engine.BuiltInPlugins | Engine.WorkspaceSetup

export const layer: Layer.Layer<Own, never, Core> = Layer.mergeAll(
  layerPluginHost,
  Layer.provide(Engine.ModelBrain.layer, layerModels),
  Layer.succeed(Engine.BuiltInPlugins, [Engine.referenceWarehouse]),
  Layer.succeed(Engine.WorkspaceSetup, {
    ask: () => new Engine.UnknownId({ message: "there is no plugin orlop.workspace" }),
    serve: () => new Engine.UnknownId({ message: "there is no plugin orlop.workspace" }),
  }),
)

export const commands: ReadonlyArray<Command> = provideAll(layer, [
  Engine.setup,
  ...Object.values(Engine.EnrollmentOperations),
  ...Object.values(Engine.GoalOperations),
  ...Object.values(Engine.LearningOperations),
  ...Object.values(Engine.ModeOperations),
  ...Object.values(Engine.PluginOperations),
  ...Object.values(Engine.ProposalOperations),
  ...Object.values(Engine.RunOperations),
  ...Object.values(Engine.StatusOperations),
])
