import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { NeedsOperator } from "../contract/mod.ts"
import type { Environment } from "./machine.ts"

export class ProgramMissing extends NeedsOperator("program_missing") {}

export interface Running {
  /** Waits for the program to end, and stops whatever it left running. */
  readonly exitCode: Effect.Effect<number>
  /** The end of what it has printed so far: on stdout alone, and on both streams. */
  readonly printed: Effect.Effect<{ readonly stdout: string; readonly output: string }>
}

/** Programs on the caller's machine. */
export class Shell extends Context.Tag("orlop/Shell")<
  Shell,
  {
    /** Starts a program with stdin closed. Its whole process group is killed when the scope closes. */
    readonly start: (
      program: string,
      args: ReadonlyArray<string>,
      place: { readonly cwd: string; readonly env: Environment },
    ) => Effect.Effect<Running, ProgramMissing, Scope.Scope>
  }
>() {}
