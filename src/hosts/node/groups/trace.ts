import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { type Embedder, type LanguageModel, layerModels, type Prices } from "../../../model/mod.ts"
import { type Stints, TraceOperations, type Transcripts, type Warehouse } from "../../../trace/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerStints } from "../joins.ts"
import { layerWarehouse } from "../trace/duckdb.ts"
import { layerTranscripts } from "../trace/transcripts.ts"

export const layer: Layer.Layer<Transcripts | Warehouse | Prices | Embedder | LanguageModel | Stints, never, Core> =
  Layer.mergeAll(layerTranscripts, layerWarehouse, layerModels, layerStints)

export const commands: ReadonlyArray<Command> = provideAll(layer, Object.values(TraceOperations))
