import { createRequire } from "node:module"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { ioFailed } from "../../contract/mod.ts"
import { type PluginApi, PluginHost } from "../../engine/mod.ts"

// `require` loads ES modules too, and unlike `import()` it works from the bin's cached chunks.
const requireFactory = (file: string): PluginApi.PluginFactory => {
  const exported = createRequire(file)(file)
  const factory = exported?.default ?? exported
  if (typeof factory !== "function") throw new Error("its default export is not a function")
  return factory
}

export const layerPluginHost: Layer.Layer<PluginHost> = Layer.succeed(PluginHost, {
  importFactory: (file) => Effect.try({ try: () => requireFactory(file), catch: ioFailed(`load ${file}`) }),
})
