import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Layer from "effect/Layer"
import type { Redactor } from "../contract/mod.ts"
import type { Machine } from "../platform/mod.ts"
import type { Settings } from "../project/mod.ts"
import { Embedder } from "./embedder.ts"
import { LanguageModel } from "./language-model.ts"
import { Prices } from "./prices/service.ts"

/** Both models, as the settings describe them. Nothing is loaded or sent until one is called. */
export const layerModels: Layer.Layer<
  LanguageModel | Embedder | Prices,
  never,
  Settings | Machine | Redactor | FileSystem | Path
> = /* @__PURE__ */ Layer.suspend(() =>
  Layer.provideMerge(Layer.merge(LanguageModel.layer, Embedder.layer), Prices.layer),
)
