// Tells a git directory from another at the same path, and knows it again when it was moved, copied or cloned.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Hash from "effect/Hash"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { isoTime, jsonOfFile, StringOrNull, Strings, statOf } from "../platform/mod.ts"
import { type Acquaintances, acquaintancesOf } from "./acquaintances.ts"
import { readHistory } from "./history.ts"
import { noteFiles, notePath, readNotes, saveNote } from "./notes.ts"
import { findRepository, Identity, type Repository, remoteUrlOf } from "./repository.ts"

const EXTENSION = ".identity"

const Seen = Schema.Struct({
  id: Schema.String,
  git_dir: Schema.String,
  remote: StringOrNull,
  /** The folder that it was cloned from, if its remote is one. */
  origin: StringOrNull,
})
type Seen = typeof Seen.Type

const Relative = Schema.Struct({
  ...Seen.fields,
  /** It has made commits of its own, and this one has none of them. */
  has_diverged: Schema.Boolean,
})
type Relative = typeof Relative.Type

const Note = Schema.Struct({
  ...Seen.fields,
  /** The size of its log, which grows with each commit. */
  logged: Schema.Number,
  commits: Strings,
  gained: Strings,
  /** The git directories with the same history that were seen before it. */
  relatives: Schema.Array(Relative),
  identity: Identity,
})
type Note = typeof Note.Type

/** A folder keeps both when it is renamed, and a new one that is given the same inode is born later. */
const birthOf = (gitDir: string) =>
  Effect.gen(function* () {
    const { ino, birthtime } = yield* (yield* FileSystem).stat(gitDir)
    const at = Option.getOrUndefined(birthtime)?.getTime() || undefined
    const born = at ?? Hash.string(gitDir) >>> 0
    return { id: `${Option.getOrElse(ino, () => 0).toString(36)}-${born.toString(36)}`, at }
  }).pipe(Effect.orElseSucceed(() => undefined))

const originOf = Effect.fnUntraced(function* ({ git_dir, remote }: Repository) {
  const url = remote === null ? yield* remoteUrlOf(git_dir) : undefined
  if (url === undefined) return null
  const path = (yield* Path).resolve(git_dir, "..", url.replace(/^file:\/\//, ""))
  return yield* Effect.orElseSucceed((yield* FileSystem).realPath(path), () => path)
})

/** The notes, read when a first new repository needs them, and kept for those that are identified with it. */
interface Batch {
  known?: Acquaintances<Note>
}

const relativesOf = Effect.fnUntraced(function* (own: Seen, batch: Batch) {
  batch.known ??= acquaintancesOf(yield* readNotes(yield* noteFiles(EXTENSION), Note))
  return (yield* batch.known.relativesOf(own)).map(
    ({ relative: { id, git_dir, remote, origin, gained }, hasGained }): Relative => ({
      id,
      git_dir,
      remote,
      origin,
      has_diverged: gained.length > 0 && !hasGained,
    }),
  )
})

/** A copy beside its original may be another start from one template. It goes on from it only once that is gone. */
const goesOnFrom = Effect.fnUntraced(function* (own: Seen, relative: Relative) {
  const isClone = [relative.origin, relative.git_dir, relative.git_dir.replace(/[\\/]\.git$/, "")].includes(own.origin)
  if (own.origin !== null && isClone) return true
  if (relative.has_diverged || (yield* birthOf(relative.git_dir))?.id === relative.id) return false
  // It may only have moved, and have been seen there since.
  const [latest = relative] = yield* readNotes([yield* notePath(relative.id + EXTENSION)], Note)
  return (yield* birthOf(latest.git_dir))?.id !== relative.id
})

const freshNote = Effect.fnUntraced(function* (
  repository: Repository,
  id: string,
  born: number | undefined,
  logged: number,
  batch: Batch,
  before?: Note,
) {
  const { git_dir, remote } = repository
  const now = yield* Clock.currentTimeMillis
  const own: Seen = { id, git_dir, remote, origin: yield* originOf(repository) }
  const { first, commits, gained } = yield* readHistory(git_dir, born)
  const config = yield* statOf((yield* Path).join(git_dir, "config"))
  const configured = config && Option.getOrUndefined(config.mtime)?.getTime()
  const made = born ?? first?.at ?? 0
  // The log counts whole seconds.
  const begun = commits.length === 0 ? made : first?.what.startsWith("commit (initial)") ? first.at + 999 : undefined
  const identity: Identity = {
    id,
    earlier: [],
    first_commit: commits[0] ?? null,
    made_at: isoTime(made),
    seen_at: before?.git_dir === git_dir ? before.identity.seen_at : isoTime(now),
    configured_at: isoTime(configured ?? made),
    begun_at: begun === undefined ? null : isoTime(begun),
  }
  const relatives = before?.commits.length ? before.relatives : yield* relativesOf(own, batch)
  return { ...own, logged, commits, gained, relatives, identity } satisfies Note
})

const identified = Effect.fnUntraced(function* (repository: Repository, batch: Batch) {
  const { git_dir, remote } = repository
  const birth = yield* birthOf(git_dir)
  if (!birth) return repository
  const logged = Number((yield* statOf((yield* Path).join(git_dir, "logs", "HEAD")))?.size ?? 0)
  const file = yield* notePath(birth.id + EXTENSION)
  const saved = yield* jsonOfFile(file, Note)
  const isCurrent = saved?.git_dir === git_dir && saved.remote === remote && saved.logged === logged
  const note = isCurrent ? saved : yield* freshNote(repository, birth.id, birth.at, logged, batch, saved)
  if (!isCurrent) yield* saveNote(file, JSON.stringify(note))
  batch.known?.add(note)
  const earlier = yield* Effect.filter(note.relatives, (relative) => goesOnFrom(note, relative))
  const siblings = note.relatives.flatMap(({ id, has_diverged }) => (has_diverged ? id : []))
  return { ...repository, identity: { ...note.identity, earlier: earlier.map(({ id }) => id), siblings } }
})

const identifyIn = (batch: Batch, folder: string) =>
  Effect.flatMap(
    findRepository(folder),
    Effect.transposeMapOption((repository) => identified(repository, batch)),
  )

/** The repository that holds a folder, with all that it takes to find its project. */
export const identifyRepository = (folder: string) => Effect.suspend(() => identifyIn({}, folder))

/** As `identifyRepository` for each folder in turn, but the repositories that were seen before are read only once. */
export const identifyRepositories = (folders: ReadonlyArray<string>) =>
  Effect.suspend(() => {
    const batch: Batch = {}
    return Effect.forEach(folders, (folder) => identifyIn(batch, folder))
  })
