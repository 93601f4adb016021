// Where other trackers keep their files.

import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { ioFailed } from "../../contract/mod.ts"
import { counted, readUserText, resolvePath } from "../../platform/mod.ts"
import { readYaml } from "../plan/yaml.ts"
import { unixLines } from "../rules/fields.ts"
import { invalidAt } from "./reading.ts"

const isAbsent = (error: PlatformError) =>
  error._tag === "SystemError" && (error.reason === "NotFound" || error.message.includes("ENOTDIR"))

export const filesIn = Effect.fnUntraced(function* (folder: string, relative: string, pattern: RegExp) {
  const paths = yield* Path
  const path = paths.join(folder, relative)
  const names = yield* (yield* FileSystem).readDirectory(yield* resolvePath(path)).pipe(
    // A folder that is there and cannot be read must not pass for an empty one.
    Effect.catchIf(isAbsent, () => Effect.succeed([])),
    Effect.mapError(ioFailed(`read ${path}`)),
  )
  return names
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => paths.join(path, name))
})

export const filesUnder = (folder: string, relatives: ReadonlyArray<string>, pattern: RegExp) =>
  Effect.forEach(relatives, (each) => filesIn(folder, each, pattern)).pipe(Effect.map((lists) => lists.flat()))

export const MARKDOWN = /^(?!readme\.md$|\.).*\.md$/i
const TASK_FOLDERS = ["tasks", "completed", "drafts", "archive/tasks", "archive/drafts"]
const ROOT_CONFIG = /^backlog\.config\.yml$/

/** One entry of Backlog.md's settings. It reads them line by line, so the file as a whole need not be YAML. */
const settingIn = Effect.fnUntraced(function* (file: string, key: string) {
  const text = unixLines(yield* readUserText(file))
  const [entry] = new RegExp(`^${key}:.*(?:\\n(?:[ \\t\\]#-].*)?)*`, "m").exec(text) ?? []
  if (entry === undefined) return undefined
  const { value } = yield* Either.mapLeft(readYaml(entry), ({ why }) => invalidAt(`${file}, ${key}`, why))
  return Predicate.isRecord(value) ? Object.values(value)[0] : undefined
})

/** The tasks of the Backlog.md folder at a place, and what else it holds. */
export const backlogAt = Effect.fnUntraced(function* (folder: string, relative: string) {
  const root = (yield* Path).join(folder, relative)
  const others = yield* Effect.forEach(["decisions", "docs", "milestones"], (kind) =>
    Effect.map(filesIn(root, kind, MARKDOWN), ({ length }) =>
      length === 0 ? [] : [`${counted(length, "file")} in ${root}/${kind}, which holds no tasks`],
    ),
  )
  return { files: yield* filesUnder(root, TASK_FOLDERS, MARKDOWN), others: others.flat() }
})

/** Where a repository may keep its Backlog.md folder. */
export const backlogPlaces = Effect.fnUntraced(function* (repository: string) {
  const [config] = yield* filesIn(repository, ".", ROOT_CONFIG)
  const named = config && (yield* settingIn(config, "backlog_?[dD]irectory"))
  const isInside = typeof named === "string" && named !== "" && !/^[\\/]|(^|[\\/])\.\.([\\/]|$)/.test(named)
  return [...(isInside ? [named] : []), "backlog", ".backlog"]
})

/** The statuses of the board that a task's file belongs to, in order. The repository's settings outrank the folder's. */
export const statusesFor = Effect.fnUntraced(function* (file: string) {
  const paths = yield* Path
  const folder = paths.dirname(yield* resolvePath(file))
  const root = folder.replace(/([\\/]archive)?[\\/](tasks|completed|drafts)$/, "")
  const configs = [
    ...(yield* filesIn(root, "..", ROOT_CONFIG).pipe(Effect.orElseSucceed(() => []))),
    ...(yield* filesIn(root, ".", /^config\.ya?ml$/)).reverse(),
    ...(yield* filesUnder(root, ["../..", "../../.."], ROOT_CONFIG).pipe(Effect.orElseSucceed(() => []))),
  ]
  const statuses = configs[0] && (yield* settingIn(configs[0], "statuses"))
  return Array.isArray(statuses) ? statuses.filter(Predicate.isString) : []
})
