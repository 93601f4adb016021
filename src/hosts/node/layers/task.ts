import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { makeTaskMemory, makeTaskTranscripts } from "../../../loop/mod.ts"
import { Shell } from "../../../platform/mod.ts"
import { GitHub, TaskMemory, TaskTranscripts } from "../../../task/mod.ts"
import type { Core } from "../core.ts"
import { nodeShell } from "../shell.ts"

const transcriptReaders = Effect.promise(() =>
  Promise.all([import("../session-readers.ts"), import("../trace/duckdb.ts")]),
).pipe(
  Effect.map(([{ layerSessionReaders }, { layerDuckDb }]) => Layer.merge(layerSessionReaders, layerDuckDb)),
  Layer.unwrapEffect,
)

/** One layer for all four, since each would cost every task command a millisecond. */
export const layer: Layer.Layer<Shell | GitHub | TaskMemory | TaskTranscripts, never, Core> = Layer.effectContext(
  Effect.zipWith(makeTaskMemory, makeTaskTranscripts(transcriptReaders), (memory, transcripts) =>
    Context.make(Shell, nodeShell).pipe(
      Context.add(GitHub, GitHub.overHttp),
      Context.add(TaskMemory, memory),
      Context.add(TaskTranscripts, transcripts),
    ),
  ),
)
