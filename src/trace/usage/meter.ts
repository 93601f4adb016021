// What agents are spending, read from their transcripts as they write them. It leaves the corpus alone.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { loadPrices, type Prices } from "../../model/mod.ts"
import type { Machine } from "../../platform/mod.ts"
import type { Transcripts } from "../corpus/transcripts.ts"
import type { Meter } from "./spent.ts"

export const makeMeter: Effect.Effect<
  Meter,
  Effect.Effect.Error<typeof loadPrices>,
  Transcripts | Prices | Machine | FileSystem | Path
> = Effect.gen(function* () {
  const { openMeter } = yield* Effect.promise(() => import("./live/reading.ts"))
  return yield* openMeter(yield* loadPrices)
})
