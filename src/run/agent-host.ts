import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { IoFailed } from "../contract/mod.ts"
import type { Environment } from "../platform/mod.ts"

export interface Launch {
  readonly command: ReadonlyArray<string>
  readonly cwd: string
  readonly env: Environment
  readonly stdin: string
  readonly timeoutMs: number
}

export interface AgentRun {
  readonly startedAt: number
  /** When it last printed, or else started. */
  readonly printedAt: number
  readonly log: string
  /** How it ended, in words; absent while it runs. */
  readonly ending: string | undefined
}

/** Agents on this machine, each under a supervisor that outlives the engine. A run is known by its name. */
export class AgentHost extends Context.Tag("orlop/AgentHost")<
  AgentHost,
  {
    /** Fails if a run of that name was ever started. */
    readonly start: (run: string, launch: Launch) => Effect.Effect<void, IoFailed>
    readonly inspect: (run: string) => Effect.Effect<AgentRun | undefined, IoFailed>
    /** Asks for SIGTERM to its process group, and SIGKILL 10 s later. */
    readonly stop: (run: string, why: string) => Effect.Effect<void, IoFailed>
  }
>() {}
