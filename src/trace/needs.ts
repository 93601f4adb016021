import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { BadUsage, Fault, Problem } from "../contract/mod.ts"
import type { Span } from "../platform/mod.ts"
import type { ProjectError } from "../project/mod.ts"
import type { Corpus } from "./corpus/corpus.ts"

/** A time during which a session worked on a task. */
export interface Stint extends Span {
  readonly task: string
  readonly session: string
}

/** Which session worked on which task, and when. Only the tasks know that, so the host provides it. */
export class Stints extends Context.Tag("orlop/Stints")<
  Stints,
  { readonly load: Effect.Effect<ReadonlyArray<Stint>, Fault | ProjectError | BadUsage, Corpus> }
>() {}

/** The lessons whose words came from some sessions. `loop/` knows them, and the host provides this. */
export class SessionLessons extends Context.Tag("orlop/SessionLessons")<
  SessionLessons,
  {
    readonly count: (sessions: ReadonlyArray<string>) => Effect.Effect<number, Problem>
    /** Gives how many it erased. */
    readonly erase: (sessions: ReadonlyArray<string>, reason: string) => Effect.Effect<number, Problem>
  }
>() {}
