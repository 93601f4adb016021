// Takes into a catalog the segments that it does not list.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { groupBy, unique } from "../../../platform/mod.ts"
import { findAll, findColumn, jsonList, Num, Text } from "../../../store/mod.ts"
import { tableNames } from "../../convert/rows.ts"
import type { CorpusFault } from "../../errors.ts"
import { loadForgotten } from "../../storage/known.ts"
import type { SegmentFolder } from "../catalog-version.ts"
import { addSegments, committer, resettle } from "../committing/commit.ts"
import { dropDuplicates } from "../committing/duplicates.ts"
import { Corpus, readCatalog, writeCatalog } from "../corpus.ts"
import { type Segment, segmentOfFile, segmentPath } from "../job.ts"
import type { Materializing } from "../materialize.ts"
import { unreadableFiles } from "./damage.ts"
import { type FoundPiece, piecesIn } from "./found-pieces.ts"
import { filesFrom } from "./rebuilt-files.ts"

const unlistedIn = Effect.fnUntraced(function* ({ files }: SegmentFolder) {
  const listed = new Set(yield* readCatalog(findColumn(Text)`select name from segments`))
  return [...groupBy(files, (file) => segmentOfFile(file) ?? "")]
    .filter(([name]) => name !== "" && !listed.has(name))
    .map(([name, own]) => ({ name, tables: tableNames.filter((table) => own.some((file) => file.includes(table))) }))
    .sort((a, b) => Number.parseInt(a.name, 10) - Number.parseInt(b.name, 10))
})

/** Pieces that the catalog knows go to the segment that they were merged into. Those whose segment is gone were replaced. */
const followMerges = Effect.fnUntraced(function* (
  segments: ReadonlyArray<Segment>,
  pieces: ReadonlyArray<FoundPiece>,
  folder: SegmentFolder,
) {
  const sql = yield* SqlClient
  yield* addSegments(segments)
  const moved = yield* findColumn(Num)`
    update pieces set segment = value ->> 1
    from json_each(${JSON.stringify(pieces.map(({ id, segment }) => [id, segment]))})
    where pieces.id = value ->> 0 returning pieces.id`
  const present = folder.files.flatMap((file) => segmentOfFile(file) ?? [])
  const gone = sql`segment not in ${jsonList(sql, present)}`
  const sessions = new Set(pieces.map(({ session }) => session))
  const sources = yield* findAll({ id: Num, session_id: Text })`
    select id, session_id from sources where id in (select source_id from pieces where ${gone})`
  const replaced = sources.filter(({ session_id }) => sessions.has(session_id)).map(({ id }) => id)
  const drop = sql`delete from pieces where source_id in ${jsonList(sql, replaced)} and ${gone}`
  yield* sql`update sources set edition = 0 where id in ${jsonList(sql, replaced)}`
  yield* resettle(unique(sources.map(({ session_id }) => session_id)), Effect.as(drop, []))
  return new Set(moved)
})

/** Counts the sessions that came from Parquet alone, and names the files that are of no use. */
export const adoptSegments = Effect.fnUntraced(function* (
  folder: SegmentFolder,
): Effect.fn.Return<
  { readonly recovered: number; readonly unreadable: ReadonlyArray<string> },
  CorpusFault,
  Materializing
> {
  const corpus = yield* Corpus
  const segments: Array<Segment> = []
  const unreadable: Array<string> = []
  const pieces = new Map<number, FoundPiece>()
  for (const { name, tables: all } of yield* unlistedIn(folder)) {
    const broken = yield* unreadableFiles(corpus, [{ name, tables: all.join(), checksums: null, is_summed_late: 1 }])
    const readable = all.filter((table) => !broken.some((file) => file.table === table))
    const tables = readable.includes("steps") ? readable : []
    unreadable.push(...all.flatMap((table) => (tables.includes(table) ? [] : corpus.pathOf(segmentPath(name, table)))))
    if (tables.length === 0) continue
    const found = yield* piecesIn(name, tables)
    for (const piece of found.pieces) pieces.set(piece.id, piece)
    segments.push({
      name,
      tables,
      checksums: null,
      bytes: found.bytes,
      pieces: found.count,
      source_bytes: found.bytes,
    })
  }
  if (segments.length === 0) return { recovered: 0, unreadable }

  const known = yield* writeCatalog(followMerges(segments, [...pieces.values()], folder))
  const forgotten = yield* readCatalog(loadForgotten)
  const unknown = [...pieces.values()].filter(({ id }) => !known.has(id))
  const files = filesFrom(unknown.filter(({ session }) => !forgotten.has(session)))
  yield* committer()({ segments: [], files })
  yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      const keys = files.map(({ file }) => file.key)
      yield* sql`update sources set is_gone = not is_imported where key in ${jsonList(sql, keys)}`
      yield* sql`update sessions set must_recount = 1 where id in (select session_id from sources where key in ${jsonList(sql, keys)})`
      if (unknown.some(({ session }) => forgotten.has(session))) yield* sql`update state set must_erase = 1`
    }),
  )
  const sessions = unique(files.map(({ file }) => file.session))
  yield* dropDuplicates(sessions)
  return { recovered: sessions.length, unreadable }
})
