import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type { Machine } from "../../platform/mod.ts"
import type { TaskTranscripts } from "../../task/mod.ts"
import type { DuckDb, Processes, Transcripts } from "../../trace/mod.ts"
import { loadCost, type Needs, onDemand } from "./on-demand.ts"

const loadEndings = () => import("./ended-sessions.ts")

/** `readers` is built only to read transcripts. */
export const makeTaskTranscripts = (
  readers: Layer.Layer<Transcripts | DuckDb | Processes, never, Machine>,
): Effect.Effect<TaskTranscripts["Type"], never, Needs> =>
  Effect.map(onDemand, (ask) => ({
    refresh: (how) => ask(loadCost, ({ readNewTranscripts }) => Effect.provide(readNewTranscripts(how), readers)),
    claims: ask(loadCost, ({ claimsInTranscripts }) => claimsInTranscripts),
    haveEnded: (sessions) => ask(loadEndings, ({ haveEnded }) => Effect.provide(haveEnded(sessions), readers)),
    costOf: (stints) => ask(loadCost, ({ costOfStints }) => costOfStints(stints)),
  }))
