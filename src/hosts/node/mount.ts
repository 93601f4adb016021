// `orlop/cli`: Orlop's command line, as a subcommand of another `@effect/cli` program.
import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Logger from "effect/Logger"
import { Machine } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { runCommandLine } from "../cli/run.ts"
import { Terminal } from "../cli/terminal.ts"
import { OrlopHost } from "./library.ts"
import { nodeTerminal } from "./terminal.ts"

/** Marks a word that `guardOrlop` has hidden. No word from a shell can hold it. */
const HIDDEN = "\0"

const unhidden = (word: string): string => (word.startsWith(HIDDEN) ? word.slice(1) : word)

/** `runMain` ends an interrupted program with 0, which a script would take for a command that was carried out. */
const exitAsInterrupted = Effect.sync(() =>
  process.once("exit", () => {
    process.exitCode ||= 130
  }),
)

const run = Effect.fnUntraced(function* (argv: ReadonlyArray<string>) {
  const machine = yield* Machine
  const { project } = yield* Caller
  // The layer's project holds unless the line names another.
  const env = project ? { ...machine.env, ORLOP_PROJECT: project.ref } : machine.env
  process.exitCode = yield* runCommandLine(argv).pipe(
    Effect.provideService(Machine, { ...machine, env }),
    Effect.provideService(Terminal, nodeTerminal()),
    // The app's loggers may write on stdout, which carries only the answer.
    Effect.locally(FiberRef.currentLoggers, HashSet.make(Logger.defaultLogger)),
    Effect.onInterrupt(() => exitAsInterrupted),
  )
})

/**
 * All of Orlop's commands, for `Command.withSubcommands`. Each is loaded when it is called, prints what the `orlop` bin
 * prints, and leaves its exit code in `process.exitCode`. Run the app's arguments through `guardOrlop`.
 */
export const orlop: Command.Command<"orlop", OrlopHost, never, { readonly words: Array<string> }> = Command.make(
  "orlop",
  { words: Args.repeated(Args.text({ name: "command" })) },
  ({ words }) => Effect.flatMap(OrlopHost, (within) => within(run(words.map(unhidden)))),
).pipe(Command.withDescription("Tasks, project memory and transcript analytics. `orlop help` lists its commands."))

/**
 * Leaves the words after `orlop` to Orlop. Otherwise `@effect/cli` drops their `--`, and takes any `--help`, `--version`
 * or `--wizard` among them as its own, even the one in `-m --help`. `parent` is the command that `orlop` is mounted on.
 */
export const guardOrlop = <Name extends string, R, E, A>(
  parent: Command.Command<Name, R, E, A>,
  argv: ReadonlyArray<string>,
): ReadonlyArray<string> => {
  const subcommands = Command.getSubcommands(parent)
  const called = argv.findIndex((word, at) => at >= 2 && HashMap.has(subcommands, word))
  return argv[called] === "orlop" ? argv.map((word, at) => (at > called ? HIDDEN + word : word)) : argv
}
