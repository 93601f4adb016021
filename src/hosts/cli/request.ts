// What a command line asks for. The command's name is found here, before the parser runs, so that only its code loads.
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { type BadUsage, didYouMean, type Parameter } from "../../contract/mod.ts"
import type { Values } from "./command-tree.ts"
import { type Command, Commands, isUnder } from "./commands.ts"
import { badUsage, dispatch, mistakesIn } from "./dispatch.ts"
import { commandParameters, formatFlag, globalFlags, versionFlag } from "./flags.ts"
import { looksLikeFlag, sortWords, unquoted, valuesOf, type Words } from "./guard.ts"
import { meantBy, missingCommand } from "./help.ts"
import { type Rename, renames } from "./renames.ts"

const VALUE_FLAGS = ["--project", "--pot"]

/** Takes the words that name a command, wherever global flags stand among them, and leaves the rest. */
const findPath = (argv: ReadonlyArray<string>, all: ReadonlyArray<string>) => {
  const rest: Array<string> = []
  const renamed: Array<Rename> = []
  let path = ""
  let paths = all
  let at = 0
  for (let word = argv[at]; word !== undefined && word !== "--"; word = argv[++at]) {
    if (looksLikeFlag(word)) {
      if (paths.includes(path)) break
      rest.push(word, ...(VALUE_FLAGS.includes(word) ? argv.slice(++at, at + 1) : []))
      continue
    }
    if (word === "help" && path === "") {
      rest.push("--help")
      continue
    }
    const typed = path === "" ? word : `${path} ${word}`
    const rename = renames.find(({ kind, from }) => kind === "command" && from === typed)
    const longer = rename?.to ?? typed
    const under = paths.filter((each) => isUnder(each, longer))
    if (under.length === 0) break
    if (rename) renamed.push(rename)
    path = longer
    paths = under
  }
  return { path, paths, renamed, stray: argv[at], rest: [...rest, ...argv.slice(at)] }
}

const subcommandsOf = (path: string, paths: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set(paths.toSorted().flatMap((each) => each.slice(path.length).trim().split(" ", 1))),
]

/** These say how to report a mistake too, so they are read whether or not the line parses. */
const globalsIn = ({ flags }: Words, command: Command | undefined) => {
  const given = (field: string) => globalFlags.flatMap((flag) => (flag.field === field ? valuesOf(flag, flags) : []))
  const format = valuesOf(formatFlag, flags).find((each) => formatFlag.choices?.includes(each))
  return {
    json: given("json").length > 0,
    verbose: given("verbose").length > 0,
    help: given("help").length > 0,
    project: given("project").map(unquoted).at(0),
    format: command?.table ? (format ?? "auto") : undefined,
  }
}

/** What to do for each kind of request. */
export interface Handlers<A, E, R> {
  readonly help: (path: string) => Effect.Effect<A, E, R>
  readonly version: Effect.Effect<A, E, R>
  readonly run: (command: Command, args: Values) => Effect.Effect<A, E, R>
}

export interface CommandLine {
  readonly globals: ReturnType<typeof globalsIn>
  readonly renamed: ReadonlyArray<Rename>
  /** Parses the line, and runs the handler that it calls for. */
  readonly dispatch: <A, E, R>(handlers: Handlers<A, E, R>) => Effect.Effect<A, E | BadUsage, R>
}

export const readCommandLine = Effect.fnUntraced(function* (
  argv: ReadonlyArray<string>,
): Effect.fn.Return<CommandLine, never, Commands> {
  const commands = yield* Commands
  const { path, paths, stray, rest, renamed } = findPath(argv, Object.keys(commands))
  const command = yield* Effect.promise(async () => commands[path]?.load())
  const own: ReadonlyArray<Parameter> = command ? commandParameters(command) : path === "" ? [versionFlag] : []
  const parameters = [...own, ...globalFlags]
  const flagRenames = renames.filter(({ kind, within = path }) => kind === "flag" && within === path)
  const words = sortWords(rest, parameters, flagRenames)
  const call = { path, parameters, words }
  const globals = globalsIn(words, command)

  const ofCommand = <A, E, R>(called: Command, { help, run }: Handlers<A, E, R>) =>
    globals.help
      ? help(path)
      : dispatch(call, (values): Effect.Effect<A, E | BadUsage, R> => {
          const { json, format = "auto" } = globals
          if (json && format !== "json" && format !== "auto")
            return badUsage(path, `--json and --format ${format} disagree`)
          const isArgument = (name: string) => own.some((each) => each.field === name && each !== formatFlag)
          return run(
            called,
            Record.filter(values, (_, name) => isArgument(name)),
          )
        })

  const ofGroup = <A, E, R>({ help, version }: Handlers<A, E, R>) =>
    Effect.gen(function* () {
      const choices = subcommandsOf(path, paths)
      if (stray !== undefined) {
        const typed = `${path} ${stray}`.trim()
        return yield* badUsage(path, `unknown command "${typed}"${didYouMean(meantBy(stray, path, choices))}`)
      }
      if (globals.help) return yield* help(path)
      const mistakes = yield* mistakesIn(call)
      if (mistakes !== "") return yield* badUsage(path, mistakes)
      if (path !== "") return yield* badUsage(path, missingCommand(path, choices))
      return yield* valuesOf(versionFlag, words.flags).length > 0 ? version : help(path)
    })

  // An agent waits for its hooks, so the one line that setup writes for them skips the parser.
  const [word, harness = ""] = argv
  const isHook = word === "hook" && argv.length === 2 && own[0]?.choices?.includes(harness)

  return {
    globals,
    renamed: [...renamed, ...words.renamed],
    dispatch: (handlers) => {
      if (!command) return ofGroup(handlers)
      return isHook ? handlers.run(command, { harness }) : ofCommand(command, handlers)
    },
  }
})

/** Parses a line without running it. Gives its command and arguments, or nothing if it asks for help or the version. */
export const parseCommandLine = (
  argv: ReadonlyArray<string>,
): Effect.Effect<{ readonly command: Command; readonly args: Values } | undefined, BadUsage, Commands> =>
  Effect.flatMap(readCommandLine(argv), (line) => {
    const nothing = Effect.succeed<{ command: Command; args: Values } | undefined>(undefined)
    return line.dispatch({
      help: () => nothing,
      version: nothing,
      run: (command, args) => Effect.succeed({ command, args }),
    })
  })
