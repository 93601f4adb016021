import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { layerTaskMemory, layerTaskTranscripts } from "../../../loop/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import { GitHub, type TaskMemory, type TaskTranscripts } from "../../../task/mod.ts"
import type { Core } from "../core.ts"
import { layerShell } from "../shell.ts"

const transcriptReaders = Effect.promise(() =>
  Promise.all([import("../trace/transcripts.ts"), import("../trace/duckdb.ts")]),
).pipe(
  Effect.map(([{ layerTranscripts }, { layerDuckDb }]) => Layer.merge(layerTranscripts, layerDuckDb)),
  Layer.unwrapEffect,
)

export const layer: Layer.Layer<Shell | GitHub | TaskMemory | TaskTranscripts, never, Core> = Layer.mergeAll(
  layerShell,
  GitHub.layerFetch,
  layerTaskMemory,
  layerTaskTranscripts(transcriptReaders),
)
