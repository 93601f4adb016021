import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import { NeedsOperator } from "../contract/mod.ts"
import type { Environment } from "./machine.ts"

export class ProgramMissing extends NeedsOperator("program_missing") {}

export interface Program {
  /** Its name or path, then its arguments. No shell reads them. */
  readonly command: ReadonlyArray<string>
  readonly cwd: string
  /** All of its variables: it inherits none. */
  readonly env: Environment
}

interface Finished {
  /** 128 plus the signal's number if one killed it, and null if it ran out of time. */
  readonly exitCode: number | null
  /** The end of what it printed: on stdout alone, and on both streams. */
  readonly stdout: string
  readonly output: string
}

/** A process that outlives Orlop. The time tells it from one that has its id after a reboot. */
export interface Detached {
  readonly pid: number
  readonly started_at: number
}

/** Programs on the caller's machine. Each leads a process group of its own, and reads only the `stdin` that it is given. */
export class Shell extends Context.Tag("orlop/Shell")<
  Shell,
  {
    /** However this ends, no process of the program's group is left. */
    readonly run: (
      program: Program & {
        readonly limit: Duration.DurationInput
        readonly isLowPriority?: boolean
        /** How much of the end of its output is kept, if more is needed than of a log. */
        readonly keptCharacters?: number
        readonly stdin?: string
      },
    ) => Effect.Effect<Finished, ProgramMissing>
    /** Starts a program that outlives Orlop. What it prints is appended to `log`, or else dropped. */
    readonly detach: (program: Program & { readonly log?: string }) => Effect.Effect<Detached, Error>
    readonly isAlive: (detached: Detached) => Effect.Effect<boolean>
    readonly killGroup: (detached: Detached) => Effect.Effect<void>
  }
>() {}
