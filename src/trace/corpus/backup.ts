// A corpus as a whole: copying it for a backup, and putting a restored one in its place.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Feedback, StoreError } from "../../contract/mod.ts"
import { ioFailed } from "../../contract/mod.ts"
import { findColumn, LocalDatabases, Text } from "../../store/mod.ts"
import type { CorpusFault } from "../errors.ts"
import { listSessions } from "../storage/sessions.ts"
import type { CorpusPlace } from "./corpus.ts"
import { Corpus, corpusFolder, holdLock, inCorpus, readCatalog, WRITER_LOCK } from "./corpus.ts"

/** What belongs to one machine, is half written, or is built again when it is needed. */
const LEFT_OUT = /^(locks\b|damaged\b|cron\.log$|search\.db$)|\.(db|sqlite)-(wal|shm|journal)$|\.tmp\b/

/** Copies the corpus, as it stands between two passes, into a new folder, and counts its sessions. */
export const copyCorpus = Effect.fnUntraced(function* (target: string) {
  const { root, exists } = yield* Corpus
  if (!exists) return 0
  const fs = yield* FileSystem
  const { join, dirname } = yield* Path
  const { snapshot } = yield* LocalDatabases
  // Where the lock cannot be written, neither can a pass, and a backup is most wanted.
  yield* Effect.catchTag(holdLock(WRITER_LOCK), "not_permitted", () => Effect.void)
  const names = yield* Effect.mapError(fs.readDirectory(root, { recursive: true }), ioFailed(`read ${root}`))
  for (const name of names.filter((each) => !LEFT_OUT.test(each))) {
    const [from, to] = [join(root, name), join(target, name)]
    const copying = Effect.mapError(ioFailed(`copy ${from}`))
    if ((yield* copying(fs.stat(from))).type !== "File") continue
    yield* copying(fs.makeDirectory(dirname(to), { recursive: true }))
    yield* /\.(db|sqlite)$/.test(name) ? snapshot(from, to) : copying(fs.copyFile(from, to))
  }
  return (yield* listSessions({})).length
}, Effect.scoped)

/** The ids of the sessions that the corpus holds, or was told to forget. */
export const knownSessions: Effect.Effect<ReadonlySet<string>, StoreError, Corpus> = readCatalog(
  findColumn(Text)`select id from sessions union select session_id from forgotten`,
).pipe(Effect.map((ids) => new Set(ids)))

/** Makes a folder the user's corpus. The one that was there moves to `aside`, which is then named. */
export const replaceCorpus = (
  folder: string,
  aside: string,
): Effect.Effect<ReadonlyArray<string>, CorpusFault, CorpusPlace | Feedback> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const { join } = yield* Path
    const root = yield* corpusFolder(undefined)
    yield* holdLock(WRITER_LOCK)
    // Entry by entry, so that the locks stay where other processes wait on them. The catalog leaves first and comes last.
    const entriesOf = (parent: string) =>
      Effect.map(fs.readDirectory(parent), (names) =>
        names
          .filter((name) => name !== "locks")
          .sort((a, b) => Number(b.startsWith("catalog")) - Number(a.startsWith("catalog"))),
      )
    return yield* Effect.gen(function* () {
      const old = yield* entriesOf(root)
      if (old.length > 0) yield* fs.makeDirectory(aside, { mode: 0o700 })
      for (const name of old) yield* fs.rename(join(root, name), join(aside, name))
      for (const name of (yield* entriesOf(folder)).toReversed()) yield* fs.rename(join(folder, name), join(root, name))
      return old.length > 0 ? [aside] : []
    }).pipe(Effect.mapError(ioFailed(`replace ${root}`)), Effect.uninterruptible)
  }).pipe(inCorpus(undefined, "mend"))
