import { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { deletePath, MINUTE_MS, sumOf } from "../../platform/mod.ts"
import { findAll, findColumn, jsonList, Num, type RowOf, Text } from "../../store/mod.ts"
import type { TableName } from "../convert/rows.ts"
import type { CorpusFault } from "../errors.ts"
import { type Connection, connectForUpkeep, parquetFiles, sqlText } from "../sql/duckdb.ts"
import { segmentFolder } from "./catalog-version.ts"
import { addSegments } from "./committing/commit.ts"
import { Corpus, readCatalog, reserveJobs, writeCatalog } from "./corpus.ts"
import { SEGMENTS_FOLDER, segmentOfFile, segmentPath, tablesIn } from "./job.ts"
import { changedFiles, ListedSegment, refuseDamaged } from "./recovery/damage.ts"
import { saveSpare } from "./recovery/spare-catalog.ts"
import { Transcripts } from "./transcripts.ts"

const SegmentUse = { ...ListedSegment, bytes: Num, pieces: Num, source_bytes: Num, live_pieces: Num, live_bytes: Num }
type SegmentUse = RowOf<typeof SegmentUse>

const SMALL_SEGMENT_BYTES = 1_000_000
const MOST_SMALL_SEGMENTS = 12
/** A reader that listed a segment just before it was replaced has this long to finish with it. */
const GRACE_MS = 2 * MINUTE_MS

/**
 * Which segments to rewrite, each group into one: small ones when they have piled up, and those that are mostly
 * replaced rows. When erasing, every one that holds any row that no longer counts.
 */
const rewrites = (segments: ReadonlyArray<SegmentUse>, erasing: boolean): ReadonlyArray<ReadonlyArray<SegmentUse>> => {
  const live = segments.filter(({ live_pieces }) => live_pieces > 0)
  const small = live.filter(({ bytes }) => bytes < SMALL_SEGMENT_BYTES)
  const merged = small.length > MOST_SMALL_SEGMENTS ? small : []
  const isWasteful = (segment: SegmentUse) =>
    erasing
      ? segment.live_pieces < segment.pieces
      : segment.bytes >= SMALL_SEGMENT_BYTES && segment.live_bytes < segment.source_bytes / 2
  const alone = live.filter((segment) => !merged.includes(segment) && isWasteful(segment))
  return [...(merged.length > 0 ? [merged] : []), ...alone.map((segment) => [segment])]
}

/** Writes each table of a new segment from a query, durably. The catalog does not list it yet. */
export const writeSegment = Effect.fnUntraced(function* (
  connection: Connection,
  name: string,
  selects: ReadonlyArray<readonly [TableName, string]>,
) {
  const { pathOf } = yield* Corpus
  const fs = yield* FileSystem
  const checksums: Partial<Record<TableName, string>> = {}
  let bytes = 0
  for (const [table, select] of selects) {
    const target = pathOf(segmentPath(name, table))
    yield* connection.run(
      `copy (${select}) to ${sqlText(target)} (format parquet, row_group_size 4096, use_tmp_file false)`,
    )
    bytes += yield* Effect.gen(function* () {
      yield* fs.chmod(target, 0o600)
      const file = yield* fs.open(target, { flag: "r+" })
      yield* file.sync
      return Number((yield* file.stat).size)
    }).pipe(Effect.mapError(ioFailed(`write ${target}`)))
    checksums[table] = yield* Effect.mapError((yield* Transcripts).checksum(target), ({ reason }) =>
      ioFailed(`read ${target}`)(reason),
    )
  }
  // The new names must be on disk before the catalog points at them. Windows cannot flush a folder.
  yield* Effect.ignore(Effect.flatMap(fs.open(pathOf(SEGMENTS_FOLDER)), (folder) => folder.sync))
  return { checksums, bytes }
})

/** Writes the rows that count, of these segments' listed tables, as one new segment. */
export const rewrite = Effect.fnUntraced(function* (group: ReadonlyArray<SegmentUse>) {
  const { pathOf } = yield* Corpus
  const names = group.map(({ name }) => name)
  const pieces = yield* readCatalog(
    (sql) => findColumn(Num)`select id from pieces where segment in ${jsonList(sql, names)}`,
  )

  const name = `${yield* reserveJobs(1)}-0`
  const tables = tablesIn(group.map((segment) => segment.tables).join())
  const connection = yield* connectForUpkeep
  const selects = tables.map((table) => {
    const inputs = group.filter((each) => tablesIn(each.tables).includes(table))
    const files = parquetFiles(inputs.map((each) => pathOf(segmentPath(each.name, table))))
    return [table, `select * from ${files} where piece in (select unnest([${pieces.join()}]))`] as const
  })
  const { checksums, bytes } = yield* writeSegment(connection, name, selects)

  const source_bytes = sumOf(group, ({ live_bytes }) => live_bytes)
  yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      yield* addSegments([{ name, tables, checksums, bytes, pieces: pieces.length, source_bytes }])
      yield* sql`update pieces set segment = ${name} where segment in ${jsonList(sql, names)}`
    }),
  )
}, Effect.scoped)

/** Deletes the Parquet files that the catalog does not list: replaced ones, and any that a killed pass left. */
const sweep = Effect.fnUntraced(function* (graceMs: number) {
  const { root, pathOf } = yield* Corpus
  const now = yield* Clock.currentTimeMillis
  const listed = yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      yield* sql`
        update segments set retired_at = ${now}
        where retired_at is null and not exists (select 1 from pieces where segment = name)`
      yield* sql`delete from segments where abs(${now} - retired_at) >= ${graceMs}`
      return new Set(yield* findColumn(Text)`select name from segments`)
    }),
  )
  const unlisted = (yield* segmentFolder(root)).files.filter((file) => {
    const segment = segmentOfFile(file)
    return segment !== undefined && !listed.has(segment)
  })
  // The spare must agree that they are not needed, and must not go on naming them.
  if (unlisted.length > 0) yield* saveSpare
  for (const file of unlisted) yield* deletePath(pathOf(SEGMENTS_FOLDER, file))
})

export const segmentsInUse: Effect.Effect<ReadonlyArray<SegmentUse>, CorpusFault, Corpus> = readCatalog(findAll(
  SegmentUse,
)`
    select name, tables, checksums, is_summed_late, segments.bytes, segments.pieces, source_bytes,
      count(*) as live_pieces, sum(pieces.bytes) as live_bytes
    from segments join pieces on segment = name group by name`)

/** Keeps the Parquet files few and full. The caller holds the writer's lock. */
export const tidySegments = Effect.fnUntraced(function* ({ erasing }: { readonly erasing: boolean }) {
  const corpus = yield* Corpus
  const segments = yield* segmentsInUse
  // A rewrite would give a changed byte a new checksum.
  const damaged = yield* changedFiles(corpus, rewrites(segments, erasing).flat())
  const sound = segments.filter(({ name }) => !damaged.some(({ segment }) => segment === name))
  for (const group of rewrites(sound, erasing)) yield* rewrite(group)
  yield* sweep(erasing ? 0 : GRACE_MS)
  if (erasing) yield* refuseDamaged(corpus, damaged)
})
