import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { allStints, claimsInTranscripts, costOfStints, readNewTranscripts } from "../../loop/mod.ts"
import { Prices } from "../../model/mod.ts"
import type { Stint } from "../../task/mod.ts"
import { layerDuckDb } from "./trace/duckdb.ts"
import { layerTranscripts } from "./trace/transcripts.ts"

export const refresh = (how: "wholly" | "quickly") =>
  Effect.provide(readNewTranscripts(how), Layer.merge(layerTranscripts, layerDuckDb))
export const claims = claimsInTranscripts
export const stints = allStints
export const costOf = (own: ReadonlyArray<Stint>) => Effect.provide(costOfStints(own), Prices.layer)
