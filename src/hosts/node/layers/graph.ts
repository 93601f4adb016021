import * as Layer from "effect/Layer"
import { layerEmbeddingRanker, type SemanticRanker } from "../../../graph/mod.ts"
import { layerModels } from "../../../model/mod.ts"
import type { Core } from "../core.ts"

/** For commands that search memory. Hooks go without it, so that none waits for a model. */
export const layer: Layer.Layer<SemanticRanker, never, Core> = Layer.provide(layerEmbeddingRanker, layerModels)
