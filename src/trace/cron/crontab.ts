// The lines of a crontab that run the cron jobs, which the commands call lanes.

import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { shellQuote } from "../../contract/mod.ts"
import { binFile, exists, Machine, unique, utf8Length } from "../../platform/mod.ts"
import { transcriptVariables } from "../agents/mod.ts"
import { cronJobs } from "./jobs.ts"

/** Cron starts with next to no environment, so each line carries the variables that say where things are. */
const PLACE_VARIABLES = unique([
  "ORLOP_HOME",
  "XDG_DATA_HOME",
  "XDG_CONFIG_HOME",
  "ORLOP_TRACE_CORPUS_ROOT",
  ...transcriptVariables(),
])

/** BSD's cron reads fewer bytes of a line than this. */
const LINE_LIMIT = 1000
const LONGEST_FOLDER = 200

/**
 * Only the folders of the programs that a lane runs. Node's comes twice: as PATH names it, which outlasts an upgrade,
 * and as it really is, which outlasts the links that a version manager makes for one shell.
 */
const shortPath = Effect.gen(function* () {
  const [{ env, runtime }, path] = yield* Effect.all([Machine, Path])
  const folders = (env.PATH ?? "")
    .split(":")
    .filter((each) => path.isAbsolute(each) && utf8Length(each) <= LONGEST_FOLDER)
  const folderOf = (program: string) => Effect.findFirst(folders, (folder) => exists(path.join(folder, program)))
  const [node, git] = yield* Effect.forEach(["node", "git"], (program) => Effect.map(folderOf(program), Option.toArray))
  return unique([...(node ?? []), path.dirname(runtime), ...(git ?? []), "/usr/bin", "/bin"]).join(":")
})

/** In a crontab's command, a percent sign ends the line. */
const inCommand = (value: string): string => shellQuote(value).replaceAll("%", "\\%")

/** A crontab's variables have quotes, but no escapes. */
const inVariable = (value: string): string => (value.includes('"') ? `'${value}'` : `"${value}"`)

const linesWith = (places: ReadonlyArray<string>, program: string): ReadonlyArray<string> =>
  cronJobs.map(({ name, schedule }) => `${schedule} ${places.join(" ")} ${program} trace cron run ${name} >/dev/null`)

export const crontab: Effect.Effect<string, never, Machine | FileSystem | Path> = Effect.gen(function* () {
  const { env } = yield* Machine
  const program = inCommand(yield* binFile)
  const places = [
    { name: "PATH", value: yield* shortPath },
    ...PLACE_VARIABLES.flatMap((name) => (env[name] ? { name, value: env[name].replaceAll("\n", " ") } : [])),
  ]
  const inline = linesWith(
    places.map(({ name, value }) => `${name}=${inCommand(value)}`),
    program,
  )
  // A crontab's variables reach its other jobs too, so these have names of their own.
  const apart = [
    ...places.map(({ name, value }) => `ORLOPCRON_${name}=${inVariable(value)}`),
    ...linesWith(
      places.map(({ name }) => `${name}="$ORLOPCRON_${name}"`),
      program,
    ),
  ]
  return [
    "# Orlop: add these lines with `crontab -e`.",
    "# The last two call the embedder and the language model, if the config file sets them, and may cost money.",
    ...(inline.every((line) => utf8Length(`${line}\n`) < LINE_LIMIT) ? inline : apart),
    "",
  ].join("\n")
})
