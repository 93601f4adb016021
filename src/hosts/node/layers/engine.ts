import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Services } from "../../../catalogue.ts"
import * as Engine from "../../../engine/mod.ts"
import { layerModels } from "../../../model/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import { choresPlugin, layerChoresSetup } from "../../../run/mod.ts"
import type { Core } from "../core.ts"
import { layerPluginHost } from "../plugin-host.ts"
import { layerShell } from "../shell.ts"
import * as Graph from "./graph.ts"
import * as Trace from "./trace.ts"

type Own = Shell | Engine.PluginHost | Engine.ModelBrain | Engine.BuiltInPlugins | Engine.ChoresSetup

const builtInPlugins = Layer.effect(
  Engine.BuiltInPlugins,
  Effect.map(choresPlugin, (chores) => [Engine.referenceWarehouse, chores]),
).pipe(Layer.provide(Layer.mergeAll(layerShell, Trace.layer, Graph.layer)))

export const layer: Layer.Layer<Own, never, Core | Services> = Layer.mergeAll(
  layerShell,
  layerPluginHost,
  Layer.provide(Engine.ModelBrain.layer, layerModels),
  builtInPlugins,
  layerChoresSetup,
)
