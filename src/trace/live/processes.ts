import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

export interface Process {
  readonly pid: number
  readonly parent: number
  readonly startedAt: number
  /** The same in the kernel's ticks, where it tells them. An id is used again, but never with these. */
  readonly startTicks?: string
}

/** A process of an agent's program. */
export interface AgentProcess extends Process {
  readonly args: string
  /** Null if it cannot be seen. */
  readonly folder: string | null
  /** The session that Orlop's hooks last noted for it. */
  readonly noted?: string
}

/** One look at the machine's processes. */
export interface ProcessTable {
  readonly all: ReadonlyArray<Process>
  /** The machine's id and the namespace of these process ids, where the system has such things. */
  readonly domain: ReadonlyArray<string>
  readonly running: (program: string) => Effect.Effect<ReadonlyArray<AgentProcess>>
  /** The process that has locked a file: null if none has, and nothing if the system does not tell. */
  readonly lockedBy: (path: string) => Effect.Effect<number | null | undefined>
}

/** What `ps` itself would show of this user's processes. Their variables and open files are never read. */
export class Processes extends Context.Tag("orlop/Processes")<
  Processes,
  {
    /** Nothing where they cannot be seen: on Windows, or from an agent's sandbox. */
    readonly table: Effect.Effect<ProcessTable | undefined>
  }
>() {}
