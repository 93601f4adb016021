import { createRequire } from "node:module"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Services } from "../../../catalogue.ts"
import { ioFailed } from "../../../contract/mod.ts"
import * as Engine from "../../../engine/mod.ts"
import { layerModels } from "../../../model/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import { backlogPlugin, choresPlugin, layerChoresSetup } from "../../../run/mod.ts"
import type { Core } from "../core.ts"
import { layerShell } from "../shell.ts"
import * as Graph from "./graph.ts"
import * as Trace from "./trace.ts"

type Own = Shell | Engine.PluginHost | Engine.ModelBrain | Engine.BuiltInPlugins | Engine.ChoresSetup

// `require` loads ES modules too, and unlike `import()` it works from the bin's cached chunks.
const importFactory: Engine.PluginHost["Type"]["importFactory"] = (file) =>
  Effect.try(() => {
    const exported = createRequire(file)(file)
    const factory = exported?.default ?? exported
    if (typeof factory !== "function") throw new Error("its default export is not a function")
    return factory
  }).pipe(Effect.mapError(({ error }) => ioFailed(`load ${file}`)(error)))

const builtInPlugins = Layer.effect(
  Engine.BuiltInPlugins,
  Effect.all([Effect.succeed(Engine.referenceWarehouse), choresPlugin, backlogPlugin]),
).pipe(Layer.provide(Layer.mergeAll(layerShell, Trace.layer, Graph.layer)))

export const layer: Layer.Layer<Own, never, Core | Services> = Layer.mergeAll(
  layerShell,
  Layer.succeed(Engine.PluginHost, { importFactory }),
  Layer.provide(Engine.ModelBrain.layer, layerModels),
  builtInPlugins,
  layerChoresSetup,
)
