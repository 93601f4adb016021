import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { type Fault, type IoFailed, ioFailed } from "../../contract/mod.ts"
import { type Machine, writeAtomically } from "../../platform/mod.ts"
import { awaitLock, type Ids, type LocalDatabases } from "../../store/mod.ts"
import { CONNECTION_PARTS } from "../agents/harness.ts"
import type { Edited, FileState } from "../edits/edit.ts"
import { FileChanged, InvalidSettingsFile, ProtectedFile } from "../errors.ts"
import { Agent, type Target } from "../targets.ts"
import {
  destinationOf,
  isWithin,
  missingFolders,
  readText,
  removeIfEmpty,
  replaceText,
  requireWritable,
} from "./disk.ts"
import { type Receipt, readReceipt, receiptFile } from "./receipt.ts"

const Part = Schema.Literal(...CONNECTION_PARTS, "skills", "instructions")

export const Change = Schema.Struct({
  agent: Agent,
  /** The first of `parts`. */
  part: Part,
  /** All that changes in the file. */
  parts: Schema.Array(Part),
  path: Schema.String,
  action: Schema.Literal("create", "update", "delete"),
})
export type Change = typeof Change.Type

/** Whose file it is, and what for. */
interface Purpose {
  readonly target: Target
  readonly part: Change["part"]
  readonly executable?: boolean
  /** A folder that is Orlop's own, to be removed with its last file. */
  readonly ownFolder?: string
}

interface Entry {
  readonly path: string
  readonly before: string | undefined
  readonly now: FileState
  readonly purpose?: Purpose
  readonly parts: Change["parts"]
}

type Disk = Machine | FileSystem | Path

/**
 * Agents' files as they would be. Every edit is tried here first, so a preview is exactly what a real run does, and
 * one file that cannot be edited leaves all of them untouched.
 */
export class Draft extends Context.Tag("orlop/harness/Draft")<
  Draft,
  {
    readonly read: (path: string) => Effect.Effect<FileState, InvalidSettingsFile | IoFailed, Disk>
    readonly edit: (
      path: string,
      purpose: Purpose,
      edit: (file: FileState) => Edited,
    ) => Effect.Effect<void, InvalidSettingsFile | ProtectedFile | IoFailed, Disk>
    readonly changes: Effect.Effect<ReadonlyArray<Change>>
    /** Writes the changes, and `amend`s the receipt with whatever else the caller has to remember. */
    readonly commit: (
      amend?: (receipt: Receipt) => Receipt,
    ) => Effect.Effect<void, InvalidSettingsFile | FileChanged | Fault, Disk | Ids | LocalDatabases>
  }
>() {}

const actionOf = ({ before, now }: Entry): Change["action"] =>
  before === undefined ? "create" : now.text === undefined ? "delete" : "update"

/** An agent may later keep keys in the user's own settings, so those start private. */
const modeFor = (purpose: Purpose | undefined): number => {
  if (purpose?.part === "skills") return purpose.executable ? 0o777 : 0o666
  return purpose?.target.root ? 0o666 : 0o600
}

/** The folders between a file and the folder of Orlop's own that holds it, that one included. */
const ownFoldersOf = Effect.fnUntraced(function* ([file, { purpose }]: readonly [string, Entry]) {
  const { dirname } = yield* Path
  const folders: Array<string> = []
  if (purpose?.ownFolder === undefined) return folders
  const own = yield* destinationOf(purpose.ownFolder)
  for (let at = dirname(file); yield* isWithin(own, at); at = dirname(at)) folders.push(at)
  return folders
})

const commitEntries = (changed: ReadonlyArray<readonly [string, Entry]>, amend = (receipt: Receipt) => receipt) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    yield* awaitLock(`${yield* receiptFile}.lock`, 10_000)
    for (const [file, { before, now }] of changed) {
      // Agents rewrite their own settings, perhaps while a person reads the preview.
      if (![before, now.text].includes(yield* readText(file)))
        return yield* new FileChanged({ message: `${file} has just changed, so nothing was written; run this again` })
    }
    const found = yield* readReceipt
    const written = changed.filter(([, { now }]) => now.text !== undefined)
    const made = yield* Effect.forEach(written, ([file]) => missingFolders(file))
    const folders = [...new Set([...found.folders, ...made.flat()])]
    const memos = Record.fromEntries(changed.map(([file, { now }]) => [file, now.memo]))
    const save = (receipt: Receipt) => {
      const kept = { ...receipt, memos: Record.filter(receipt.memos, (memo) => !Record.isEmptyReadonlyRecord(memo)) }
      return Effect.flatMap(receiptFile, (file) => writeAtomically(file, `${JSON.stringify(kept, null, 2)}\n`))
    }

    // Saved first with the old memos and the new, so that a run that is cut short can still be undone.
    yield* save({ ...found, folders, memos: Record.union(found.memos, memos, (old, next) => ({ ...old, ...next })) })
    for (const [file, { now, purpose }] of changed) {
      if (now.text !== undefined) yield* replaceText(file, now.text, modeFor(purpose))
      else yield* Effect.mapError(fs.remove(file, { force: true }), ioFailed(`remove ${file}`))
    }
    const own = yield* Effect.forEach(changed, ownFoldersOf)
    const deepestFirst = [...new Set([...folders, ...own.flat()])].sort((a, b) => b.length - a.length)
    const gone = new Set<string>()
    for (const folder of deepestFirst) if (yield* removeIfEmpty(folder)) gone.add(folder)
    const left = folders.filter((folder) => !gone.has(folder))
    yield* save(amend({ ...found, folders: left, memos: { ...found.memos, ...memos } }))
  }).pipe(Effect.scoped, Effect.uninterruptible)

const makeDraft = Effect.map(readReceipt, ({ memos }): Draft["Type"] => {
  /** By real path, since `CLAUDE.md` is often a link to `AGENTS.md`. */
  const entries = new Map<string, Entry>()
  const destinations = new Map<string, string>()
  const changed = () => [...entries].filter(([, { before, now }]) => before !== now.text)

  const open = Effect.fnUntraced(function* (path: string) {
    const file = destinations.get(path) ?? (yield* destinationOf(path))
    destinations.set(path, file)
    const known = entries.get(file)
    if (known) return { file, entry: known }
    const text = yield* readText(file)
    const now = { text, memo: text === undefined ? {} : (memos[file] ?? {}) }
    const entry: Entry = { path, parts: [], before: text, now }
    entries.set(file, entry)
    return { file, entry }
  })

  return {
    read: (path) => Effect.map(open(path), ({ entry }) => entry.now),
    edit: Effect.fnUntraced(function* (path, purpose, edit) {
      const { file, entry } = yield* open(path)
      const now = yield* Effect.mapError(
        edit(entry.now),
        (why) => new InvalidSettingsFile({ message: `${path} ${why}; nothing was changed` }),
      )
      if (now.text === entry.now.text) return
      const { root } = purpose.target
      // A repository's links are anyone's to make, and must not choose a file elsewhere to be written.
      if (root !== null && !(yield* isWithin(root, file)))
        return yield* new ProtectedFile({ message: `${path} leads out of the repository, to ${file}` })
      yield* requireWritable(file)
      // Files are written in the order of their last edits, so that a manifest follows what it lists.
      entries.delete(file)
      entries.set(file, { ...entry, path, now, purpose, parts: Arr.union(entry.parts, [purpose.part]) })
    }),
    changes: Effect.sync(() =>
      changed().flatMap(([, entry]) => {
        const { purpose, parts, path } = entry
        return purpose
          ? { agent: purpose.target.agent, part: parts[0] ?? purpose.part, parts, path, action: actionOf(entry) }
          : []
      }),
    ),
    commit: (amend) =>
      Effect.suspend(() => (changed().length === 0 && !amend ? Effect.void : commitEntries(changed(), amend))),
  }
})

/** Runs an effect on a draft of its own. Nothing is written unless it commits. */
export const drafting = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
): Effect.Effect<A, E | InvalidSettingsFile | IoFailed, Exclude<R, Draft> | Disk> =>
  Effect.provideServiceEffect(effect, Draft, makeDraft)
