import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Machine } from "../../platform/mod.ts"
import { Processes, type Transcripts } from "../../trace/mod.ts"
import { layerTranscripts } from "./trace/transcripts.ts"

const processes = Effect.map(Machine, ({ home, env }): Processes["Type"] => ({
  table: env.CODEX_SANDBOX
    ? Effect.succeed(undefined)
    : Effect.map(
        Effect.promise(() => import("./process-table.ts")),
        ({ processTable }) => processTable(home),
      ),
}))

/** What it takes to tell how a session is doing. */
export const layerSessionReaders: Layer.Layer<Transcripts | Processes, never, Machine> = Layer.merge(
  layerTranscripts,
  Layer.effect(Processes, processes),
)
