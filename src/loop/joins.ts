// Tasks, lessons and transcripts, offered to each other. Few commands ask, so what answers is loaded only then.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type { Feedback, Redactor } from "../contract/mod.ts"
import type { SearchIndex } from "../graph/mod.ts"
import { lazilyOn, type Machine } from "../platform/mod.ts"
import type { Caller, Projects, Settings } from "../project/mod.ts"
import type { Ids, LocalDatabases, Store } from "../store/mod.ts"
import type { TaskTranscripts } from "../task/mod.ts"
import type { DuckDb, Processes, Transcripts } from "../trace/mod.ts"

type Home = Machine | FileSystem | Path | Ids | Store | SearchIndex | LocalDatabases | Projects | Redactor
export type Needs = Home | Caller | Settings | Feedback

export const loadCost = () => import("./task-cost.ts")
const loadEndings = () => import("./handover/endings.ts")

export const lazily = Effect.map(Effect.context<Needs>(), lazilyOn)

/** `readers` is built only to read transcripts. */
export const makeTaskTranscripts = (
  readers: Layer.Layer<Transcripts | DuckDb | Processes, never, Machine>,
): Effect.Effect<TaskTranscripts["Type"], never, Needs> =>
  Effect.map(lazily, (ask) => ({
    refresh: (how) => ask(loadCost, ({ readNewTranscripts }) => Effect.provide(readNewTranscripts(how), readers)),
    claims: ask(loadCost, ({ claimsInTranscripts }) => claimsInTranscripts),
    haveEnded: (sessions) => ask(loadEndings, ({ haveEnded }) => Effect.provide(haveEnded(sessions), readers)),
    costOf: (stints) => ask(loadCost, ({ costOfStints }) => costOfStints(stints)),
  }))
