import * as Context from "effect/Context"
import * as Layer from "effect/Layer"
import { DocumentFiles, layerEmbeddingRanker, type SemanticRanker } from "../../../graph/mod.ts"
import { Embedder, Prices } from "../../../model/mod.ts"
import type { Core } from "../core.ts"
import { read } from "../documents.ts"

/** For commands that search memory. Hooks go without it, so that none waits for a model or tells a document. */
export const layer: Layer.Layer<SemanticRanker | DocumentFiles, never, Core> = Layer.map(
  layerEmbeddingRanker.pipe(Layer.provide(Embedder.layer), Layer.provide(Prices.layer)),
  Context.add(DocumentFiles, { read }),
)
