import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type { Machine, Shell } from "../../platform/mod.ts"
import type { Processes, Transcripts } from "../../trace/mod.ts"

/** Loads what a handover needs of the host. Most briefings have none, and must not pay for it. */
export class SessionReaders extends Context.Tag("orlop/SessionReaders")<
  SessionReaders,
  Effect.Effect<Layer.Layer<Shell | Transcripts | Processes, never, Machine>>
>() {}
