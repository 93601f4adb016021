// Orlop's own bare repository for a project. All fetching and pushing happens in it, so the user's repository is only
// ever asked for its settings: none of its hooks runs, and it gains no ref and no object.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { diskFaultIn, diskFull, IoFailed, ioFailed } from "../../contract/mod.ts"
import {
  deletePath,
  exists,
  gitSettingVariables,
  inRealTime,
  Machine,
  oneLine,
  Shell,
  textOfFile,
  truncate,
  utf8Length,
} from "../../platform/mod.ts"
import { RemoteUnreachable, RemoteUnusable } from "../../project/mod.ts"
import type { Remote } from "./remote.ts"
import { EMPTY } from "./state.ts"

const FETCHED = "refs/orlop/fetched"
const DRAFT = "refs/orlop/draft"

const OWN_SETTINGS = Object.entries({
  "gc.auto": "0",
  "maintenance.auto": "false",
  "core.fsmonitor": "false",
  "core.logAllRefUpdates": "false",
  "fetch.writeCommitGraph": "false",
  "push.negotiate": "false",
})

/** They would point git at the user's repository, as they do inside one of its hooks. */
const OF_ANOTHER_REPOSITORY =
  /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|PREFIX|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE|\w*OBJECT_DIRECTOR\w+)$/

/** Agents and the daemon sync too, and nobody is there to answer. */
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
}

/** How git says that another push came first. */
const RACED = /stale info|fetch first|failed to update ref|(?:cannot|failed to) lock|incorrect old value|already exists/

export interface File {
  readonly path: string
  readonly text: string
}

export interface Entry {
  readonly path: string
  readonly blob: string
}

export interface Place {
  readonly gitDir: string
  readonly remote: Remote
  readonly ref: string
  /** How long the remote may take over one fetch or push. */
  readonly seconds: number
}

const LOCAL_SECONDS = 300
const MOST_PRINTED = 300_000_000

const runGit = Effect.fnUntraced(function* (
  { gitDir, remote }: Place,
  args: ReadonlyArray<string>,
  { seconds = LOCAL_SECONDS, stdin }: { readonly seconds?: number; readonly stdin?: string } = {},
) {
  const { env } = yield* Machine
  const inherited = Object.entries(env).filter(([name]) => !OF_ANOTHER_REPOSITORY.test(name))
  // In variables, since a command line is for all to see and a setting may hold a token.
  const settings = gitSettingVariables(env, [
    ...remote.settings,
    ...OWN_SETTINGS,
    ["core.hooksPath", `${gitDir}/no-hooks`],
  ])
  return yield* (yield* Shell)
    .run({
      command: ["git", `--git-dir=${gitDir}`, ...args],
      cwd: remote.folder,
      env: {
        ...Object.fromEntries(inherited),
        ...settings,
        ...NO_PROMPTS,
        // Editors and CI hand git its credentials through this. An empty one keeps git from a desktop's password dialog.
        GIT_ASKPASS: env.GIT_ASKPASS ?? "",
        // Failures are told apart by git's words for them.
        LC_ALL: "C",
      },
      limit: `${seconds} seconds`,
      keptCharacters: MOST_PRINTED,
      stdin,
    })
    .pipe(Effect.mapError(({ message }) => new RemoteUnusable({ message })))
}, inRealTime)

const gitsWords = (output: string): string =>
  truncate(
    oneLine(
      output
        .replace(
          /^(?:hint:|To |Done$|error: failed to push|fatal: Could not read from remote|Please make sure|and the repository exists).*/gm,
          "",
        )
        .replace(/^!\t\S+\t|^(?:fatal|error|remote): /gm, ""),
    ),
    400,
  )

/** For work in the mirror alone. One that is damaged is deleted, and made again by the next sync. */
const inMirror = Effect.fnUntraced(function* (place: Place, args: ReadonlyArray<string>, stdin?: string) {
  const { exitCode, stdout, output } = yield* runGit(place, args, { stdin })
  if (exitCode === 0) return stdout
  yield* Effect.ignore(deletePath(place.gitDir))
  const message = `git ${args[0]} failed in ${place.gitDir}: ${gitsWords(output)}`
  return yield* diskFaultIn(message) ?? new IoFailed({ message: `${message}; try again` })
})

/** "Permission denied" may be about the remote or about this disk, so it is a disk fault only if it names the mirror. */
const unreachable = ({ gitDir, remote, seconds }: Place, exitCode: number | null, output: string) => {
  if (output.includes("No space left")) return diskFull(`cannot sync with ${remote.url}`)
  const why = exitCode === null ? `no answer in ${seconds} seconds` : gitsWords(output)
  const own = output.includes(gitDir) ? diskFaultIn(why) : undefined
  return own ?? new RemoteUnreachable({ message: `cannot reach ${remote.url}: ${why}` })
}

/** Makes the mirror if there is none, and says whether it did. The caller holds the project's lock. */
const prepare = Effect.fnUntraced(function* (place: Place) {
  const [fs, { join }] = [yield* FileSystem, yield* Path]
  const ready = join(place.gitDir, "orlop-ready")
  if (yield* exists(ready)) {
    // Left by a git that was killed.
    for (const name of [FETCHED, DRAFT]) yield* deletePath(join(place.gitDir, `${name}.lock`))
    return false
  }
  yield* deletePath(place.gitDir)
  const failed = ioFailed(`make ${place.gitDir}`)
  yield* Effect.mapError(fs.makeDirectory(place.gitDir, { recursive: true, mode: 0o700 }), failed)
  yield* inMirror(place, ["init", "--quiet", "--bare", "--template=", `--object-format=${place.remote.objectFormat}`])
  yield* Effect.mapError(fs.writeFileString(ready, ""), failed)
  return true
})

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"]
const DAMAGED =
  /not a git repository: '.*mirror|bad object|is corrupt|object file .* is empty|unresolved deltas|unable to read/

/** The commit that was just fetched. Reading `FETCH_HEAD` spares a process. */
const fetchedCommit = Effect.fnUntraced(function* (place: Place) {
  const noted = /^[0-9a-f]{40,}/.exec(yield* textOfFile((yield* Path).join(place.gitDir, "FETCH_HEAD")))?.[0]
  return noted ?? (yield* inMirror(place, ["rev-parse", FETCHED])).trim()
})

/** The commit that the remote's ref is at, and whether the mirror holds nothing but that. */
export const fetchHead = Effect.fnUntraced(function* (place: Place) {
  for (;;) {
    const isFresh = yield* prepare(place)
    const { exitCode, output } = yield* runGit(place, [...FETCH, "orlop", `+${place.ref}:${FETCHED}`], place)
    if (exitCode === 0) return { head: yield* fetchedCommit(place), isFresh }
    if (output.includes("couldn't find remote ref")) return { head: EMPTY, isFresh }
    if (isFresh || !DAMAGED.test(output)) return yield* unreachable(place, exitCode, output)
    yield* deletePath(place.gitDir)
  }
})

/** The files that came since a commit, or nothing if the history has been rewritten or any file was changed. */
export const filesAdded = Effect.fnUntraced(function* (place: Place, from: string, to: string) {
  const { exitCode, stdout } = yield* runGit(place, ["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", from, to])
  const changes = Array.from(stdout.matchAll(/:\d+ \d+ \w+ (\w+) (\w+)\0([^\0]*)\0/g))
  return exitCode === 0 && changes.every(([, , status]) => status === "A")
    ? changes.map(([, blob = "", , path = ""]): Entry => ({ path, blob }))
    : undefined
})

/** Every file of a commit. None if the ref is at something other than a commit. */
export const filesAt = (place: Place, commit: string) =>
  Effect.map(runGit(place, ["ls-tree", "-r", "-z", "--full-tree", `${commit}^{commit}`]), ({ stdout }) =>
    Array.from(stdout.matchAll(/\d+ \w+ (\w+)\t([^\0]*)\0/g), ([, blob = "", path = ""]): Entry => ({ path, blob })),
  )

const listOf = (entries: ReadonlyArray<Entry>) => entries.map(({ blob }) => `${blob}\n`).join("")

/** In bytes. Whatever is no file has none. */
export const sizesOf = (place: Place, entries: ReadonlyArray<Entry>) =>
  Effect.map(inMirror(place, ["cat-file", "--batch-check=%(objecttype) %(objectsize)"], listOf(entries)), (printed) =>
    printed.split("\n").map((line) => (line.startsWith("blob ") ? Number(line.slice(5)) : undefined)),
  )

export const textsOf = (place: Place, entries: ReadonlyArray<Entry>) =>
  Effect.suspend(() => {
    // No file can hold a mark that is made up only now.
    const mark = `${Math.random()}${Math.random()}`
    const printed = inMirror(place, ["cat-file", `--batch=${mark}`], listOf(entries))
    return Effect.map(printed, (texts) => texts.split(`${mark}\n`).slice(1))
  })

const data = (text: string) => `data ${utf8Length(text)}\n${text}\n`

interface Draft {
  /** The commit that the remote must still be at. */
  readonly expected: string
  /** Without a parent it replaces the whole history. */
  readonly parent: string | undefined
  readonly files: ReadonlyArray<File>
  readonly message: string
}

const PUSH = ["push", "--porcelain", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"]

/** Gives the new commit, or nothing if another push came first. */
export const pushFiles = Effect.fnUntraced(function* (place: Place, { expected, parent, files, message }: Draft) {
  const seconds = Math.max(0, Math.floor((yield* Clock.currentTimeMillis) / 1000))
  const stream = [
    `reset ${DRAFT}\ncommit ${DRAFT}\nmark :1\ncommitter Orlop <orlop@localhost> ${seconds} +0000\n${data(message)}`,
    parent === undefined ? "" : `from ${parent}\n`,
    ...files.map(({ path, text }) => `M 100644 inline ${path}\n${data(text)}`),
    "\nget-mark :1\ndone\n",
  ]
  const commit = (yield* inMirror(place, ["fast-import", "--quiet", "--force", "--done"], stream.join(""))).trim()
  const lease = `--force-with-lease=${place.ref}:${expected}`
  const { exitCode, stdout, output } = yield* runGit(place, [...PUSH, lease, "orlop", `${commit}:${place.ref}`], place)
  if (exitCode === 0) return commit
  const verdict = /^!\t.*\[(?:remote )?rejected\].*/m.exec(stdout)?.[0]
  if (verdict === undefined || output.includes("No space left")) return yield* unreachable(place, exitCode, output)
  if (RACED.test(verdict) || /cannot lock ref/.test(output)) return undefined
  const remedy =
    expected === EMPTY
      ? !place.ref.startsWith("refs/heads/") && "; if the host takes only branches, set sync.branch in every clone"
      : parent === undefined && "; a forget replaces the history, which needs a forced push"
  return yield* new RemoteUnusable({
    message: `${place.remote.url} refused the push, and your changes stay here: ${gitsWords(output)}${remedy || ""}`,
  })
})

/** Packs the few small files that each sync leaves in the mirror. */
export const pack = (place: Place) =>
  Effect.ignore(runGit(place, ["repack", "-a", "-d", "-q", "--no-write-bitmap-index"]))
