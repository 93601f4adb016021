import * as Effect from "effect/Effect"
import { type Environment, Machine } from "../../platform/mod.ts"
import { Commands } from "../cli/commands.ts"
import { runCommandLine } from "../cli/run.ts"
import { type Stream, Terminal } from "../cli/terminal.ts"
import type { Platform } from "../node/core.ts"
import { nodeCommands } from "../node/operations.ts"

export interface CliOptions {
  readonly cwd?: string
  readonly env?: Environment
  readonly stdin?: string
  /** Acts as a terminal of this width, where a person answers any question with `stdin`. */
  readonly terminalWidth?: number
}

export interface CliResult {
  readonly exitCode: number
  readonly stdout: string
  readonly stderr: string
}

/** Runs a command line in process, exactly as the `orlop` bin would, and captures what it prints. */
export const runCli = Effect.fnUntraced(function* (
  argv: ReadonlyArray<string>,
  options: CliOptions = {},
): Effect.fn.Return<CliResult, never, Platform> {
  const machine = yield* Machine
  const { cwd = machine.cwd, stdin = "", terminalWidth } = options
  const printed = { stdout: "", stderr: "" }
  const capture = (name: keyof typeof printed): Stream => ({
    isTerminal: terminalWidth !== undefined,
    width: terminalWidth ?? Number.POSITIVE_INFINITY,
    write: (text) =>
      Effect.sync(() => {
        printed[name] += text
      }),
  })
  const exitCode = yield* runCommandLine(argv).pipe(
    Effect.provideService(Commands, nodeCommands),
    Effect.provideService(Terminal, {
      stdout: capture("stdout"),
      stderr: capture("stderr"),
      lines: (mostBytes) =>
        stdin
          .split("\n")
          .map((line) => (Buffer.byteLength(line) > mostBytes ? null : line))
          .values(),
      readLine: Effect.succeed(stdin),
    }),
    Effect.provideService(Machine, {
      ...machine,
      cwd,
      env: { ...machine.env, ...options.env },
      interactive: terminalWidth !== undefined,
      stdin: Effect.succeed(new TextEncoder().encode(stdin)),
    }),
  )
  return { exitCode, ...printed }
})
