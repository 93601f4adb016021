import * as Layer from "effect/Layer"
import { Prices } from "../../../model/mod.ts"
import { layerSessionReaders } from "../session-readers.ts"
import { layerDuckDb } from "../trace/duckdb.ts"

export const layer = Layer.mergeAll(layerSessionReaders, layerDuckDb, Prices.layer)
