import * as Effect from "effect/Effect"
import { allStints, claimsInTranscripts, costOfStints } from "../../loop/mod.ts"
import { Prices } from "../../model/mod.ts"
import type { Stint } from "../../task/mod.ts"

export const claims = claimsInTranscripts
export const stints = allStints
export const costOf = (own: ReadonlyArray<Stint>) => Effect.provide(costOfStints(own), Prices.layer)
