import * as Effect from "effect/Effect"
import { BadUsage, command, didYouMean, nearMatches, type Parameter } from "../../contract/mod.ts"
import { looksLikeFlag, readArguments } from "./argv.ts"
import { type Command, Commands, isUnder } from "./commands.ts"
import { commandParameters, formatFlag, globalFlags, versionFlag } from "./flags.ts"
import { type Rename, renames } from "./renames.ts"

export interface Globals {
  readonly json: boolean
  readonly verbose: boolean
  readonly project: string | undefined
  readonly format: string | undefined
}

export type Request =
  | { readonly _tag: "Version" }
  | { readonly _tag: "Help"; readonly path: string }
  | { readonly _tag: "Run"; readonly command: Command; readonly args: Readonly<Record<string, unknown>> }
  | { readonly _tag: "Mistake"; readonly problem: BadUsage }

export interface CommandLine {
  readonly request: Request
  readonly globals: Globals
  readonly renamed: ReadonlyArray<Rename>
}

const VALUE_FLAGS = ["--project", "--pot"]

/** Takes the words that name a command, wherever global flags stand among them, and leaves the rest. */
const findPath = (argv: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const rest: Array<string> = []
    const renamed: Array<Rename> = []
    let path = ""
    const commands = yield* Commands
    let paths: ReadonlyArray<string> = Object.keys(commands)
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
    const found = paths.includes(path) ? yield* Effect.promise(async () => commands[path]?.load()) : undefined
    return { path, paths, found, renamed, stray: argv[at], rest: [...rest, ...argv.slice(at)] }
  })

const subcommandsOf = (path: string, paths: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set(paths.toSorted().flatMap((each) => each.slice(path.length).trim().split(" ", 1))),
]

export const helpCommand = (path: string): string => command`${path === "" ? [] : path.split(" ")} --help`

/** Works out what a command line asks for, without running anything. */
export const parseCommandLine = (argv: ReadonlyArray<string>): Effect.Effect<CommandLine, never, Commands> =>
  Effect.map(findPath(argv), ({ path, paths, found, stray, rest, renamed }) => {
    const own = found ? commandParameters(found) : path === "" ? [versionFlag] : []
    const flagRenames = renames.filter(({ kind, within = path }) => kind === "flag" && within === path)
    const read = readArguments(rest, [...own, ...globalFlags], flagRenames)
    const fields = (parameters: ReadonlyArray<Parameter>) =>
      Object.fromEntries(
        [...read.values].flatMap(([each, value]) => (parameters.includes(each) ? [[each.field, value]] : [])),
      )
    const { json, verbose, project, format, help, version } = fields([...globalFlags, formatFlag, versionFlag])
    const mistake = (message: string): Request => ({
      _tag: "Mistake",
      problem: new BadUsage({ message, hint: helpCommand(path) }),
    })

    const request = (): Request => {
      const choices = found ? [] : subcommandsOf(path, paths)
      if (!found && stray !== undefined) {
        return mistake(`unknown command "${`${path} ${stray}`.trim()}"${didYouMean(nearMatches(stray, choices))}`)
      }
      if (help) return { _tag: "Help", path }
      if (read.mistakes.length > 0) return mistake(read.mistakes.join("; "))
      if (json && format !== undefined && format !== "json" && format !== "auto")
        return mistake(`--json and --format ${format} disagree`)
      if (found) return { _tag: "Run", command: found, args: fields(own.filter((each) => each !== formatFlag)) }
      if (version) return { _tag: "Version" }
      return path === "" ? { _tag: "Help", path } : mistake(`${path} needs one of: ${choices.join(", ")}`)
    }

    return {
      request: request(),
      globals: {
        json: json === true,
        verbose: verbose === true,
        project: typeof project === "string" ? project : undefined,
        format: found?.table ? String(format ?? "auto") : undefined,
      },
      renamed: [...renamed, ...read.renamed],
    }
  })
