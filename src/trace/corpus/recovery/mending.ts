// What a pass does about checksums and damaged files. The caller holds the writer's lock.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { Feedback, ioFailed } from "../../../contract/mod.ts"
import { counted, unique } from "../../../platform/mod.ts"
import { findAll, jsonList } from "../../../store/mod.ts"
import type { CorpusFault } from "../../errors.ts"
import { Corpus, DAMAGED_FOLDER, readCatalog, writeCatalog } from "../corpus.ts"
import { tablesIn } from "../job.ts"
import { rewrite, segmentsInUse } from "../segments.ts"
import { Transcripts } from "../transcripts.ts"
import {
  changedBlobs,
  changedFiles,
  filesOf,
  ListedSegment,
  liveSegments,
  sourcesIn,
  unreadableFiles,
} from "./damage.ts"

/** Takes the checksums of the segments that have none: an earlier release wrote them, or a rebuild found them. */
export const addChecksums = Effect.gen(function* () {
  const corpus = yield* Corpus
  const { checksum } = yield* Transcripts
  const unsummed = yield* readCatalog(findAll(ListedSegment)`select * from segments where checksums is null`)
  if (unsummed.length === 0) return
  const found = yield* Effect.forEach(unsummed, (segment) =>
    Effect.allSuccesses(
      filesOf(corpus, [segment]).map(({ table, path }) => Effect.map(checksum(path), (sum) => [table, sum])),
    ).pipe(Effect.map((sums) => [segment.name, JSON.stringify(Object.fromEntries(sums))])),
  )
  yield* writeCatalog(
    (sql) => sql`
        update segments set checksums = value ->> 1, is_summed_late = 1
        from json_each(${JSON.stringify(found)}) where name = value ->> 0`,
  )
})

/** Every file in use that is gone, has changed, or could not be read even when its checksum was taken. */
export const damagedFiles = Effect.gen(function* () {
  const corpus = yield* Corpus
  const segments = yield* liveSegments(corpus)
  const unproven = segments.filter(({ checksums, is_summed_late }) => checksums === null || is_summed_late)
  return [
    ...(yield* changedFiles(corpus, segments)),
    ...(yield* unreadableFiles(corpus, unproven)),
    ...(yield* changedBlobs(corpus)),
  ]
})

/** Moves those of these files that exist to the folder for damaged ones, and names that folder. */
export const setAside = Effect.fnUntraced(function* (
  paths: ReadonlyArray<string>,
): Effect.fn.Return<string, CorpusFault, Corpus | FileSystem | Path> {
  const [fs, { join, basename }] = [yield* FileSystem, yield* Path]
  const folder = (yield* Corpus).pathOf(DAMAGED_FOLDER)
  for (const path of paths) {
    yield* Effect.zipRight(
      fs.makeDirectory(folder, { recursive: true, mode: 0o700 }),
      fs.rename(path, join(folder, basename(path))),
    ).pipe(Effect.whenEffect(fs.exists(path)), Effect.mapError(ioFailed(`move ${path}`)))
  }
  return folder
})

/** Has the next plan read again, from its start and wherever it is, each file that has rows in a damaged one. */
export const markDamagedForReading = Effect.gen(function* () {
  const corpus = yield* Corpus
  const damaged = yield* damagedFiles
  if (damaged.length === 0) return
  const ids = (yield* sourcesIn(corpus, damaged)).map(({ id }) => id)
  yield* writeCatalog(
    (sql) => sql`
        update sources set edition = 0, mtime = iif(role = 'transcript', mtime, -1) where id in ${jsonList(sql, ids)}`,
  )
  // A blob is written only where there is none.
  yield* setAside(damaged.flatMap(({ blob, path }) => (blob ? path : [])))
})

/** Keeps, of each damaged segment, the tables that can be read. Costs are in the catalog, so they all stay. */
export const salvage = Effect.gen(function* () {
  const corpus = yield* Corpus
  const damaged = yield* damagedFiles
  if (damaged.length === 0) return
  const sessions = unique((yield* sourcesIn(corpus, damaged)).map(({ session_id }) => session_id))
  const segments = (yield* segmentsInUse).filter(({ name }) => damaged.some(({ segment }) => segment === name))
  for (const segment of segments) {
    const lost = (yield* unreadableFiles(corpus, [segment])).map(({ table }) => table)
    const kept = tablesIn(segment.tables).filter((table) => !lost.includes(table))
    yield* rewrite([{ ...segment, tables: kept.join() }])
  }
  const blobs = damaged.flatMap(({ blob }) => blob ?? [])
  yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      yield* sql`delete from blobs where path in ${jsonList(sql, blobs)}`
      yield* sql`update sessions set must_recount = 1 where id in ${jsonList(sql, sessions)}`
    }),
  )
  const folder = yield* setAside(damaged.map(({ path }) => path))
  yield* (yield* Feedback).warn(
    `the text of ${counted(sessions.length, "session")} may be changed or partly lost, but not the costs: ${sessions.join(", ")}. What was left of the damaged files is in ${folder}`,
  )
})
