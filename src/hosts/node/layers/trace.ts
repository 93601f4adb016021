import * as Layer from "effect/Layer"
import { layerTraceJoins } from "../../../loop/mod.ts"
import { type Embedder, type LanguageModel, layerModels, type Prices } from "../../../model/mod.ts"
import type { DuckDb, SessionLessons, Stints, Transcripts } from "../../../trace/mod.ts"
import type { Core } from "../core.ts"
import { layerDuckDb } from "../trace/duckdb.ts"
import { layerTranscripts } from "../trace/transcripts.ts"

export const layer: Layer.Layer<
  Transcripts | DuckDb | Prices | Embedder | LanguageModel | Stints | SessionLessons,
  never,
  Core
> = Layer.mergeAll(layerTranscripts, layerDuckDb, layerModels, layerTraceJoins)
