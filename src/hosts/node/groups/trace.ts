import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { type Embedder, type LanguageModel, layerModels, type Prices } from "../../../model/mod.ts"
import {
  type DuckDb,
  loadTraceOperations,
  type SessionLessons,
  type Stints,
  type Transcripts,
} from "../../../trace/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerTraceJoins } from "../joins.ts"
import { layerDuckDb } from "../trace/duckdb.ts"
import { layerTranscripts } from "../trace/transcripts.ts"

export const layer: Layer.Layer<
  Transcripts | DuckDb | Prices | Embedder | LanguageModel | Stints | SessionLessons,
  never,
  Core
> = Layer.mergeAll(layerTranscripts, layerDuckDb, layerModels, layerTraceJoins)

export const load = async (verb?: string): Promise<{ readonly commands: ReadonlyArray<Command> }> => ({
  commands: provideAll(layer, Object.values(await loadTraceOperations(verb))),
})
