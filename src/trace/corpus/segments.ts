import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { type Fault, ioFailed, MINUTE_MS } from "../../contract/mod.ts"
import { tableNames } from "../convert/rows.ts"
import { parquetFiles, sqlText, UPKEEP_MEMORY_MB, Warehouse } from "../sql/warehouse.ts"
import { addSegments } from "./commit.ts"
import { Corpus } from "./corpus.ts"
import { segmentPath } from "./job.ts"
import { readCatalog } from "./queries.ts"

export interface SegmentUse {
  readonly name: string
  readonly tables: string
  readonly bytes: number
  readonly pieces: number
  readonly source_bytes: number
  readonly live_pieces: number
  readonly live_bytes: number
}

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

type Tidying = Effect.Effect<void, Fault, Corpus | FileSystem | Path | Warehouse>

const rewrite = (group: ReadonlyArray<SegmentUse>): Tidying =>
  Effect.gen(function* () {
    const { root, catalog } = yield* Corpus
    const fs = yield* FileSystem
    const { join } = yield* Path
    const names = JSON.stringify(group.map(({ name }) => name))
    const { job, pieces } = yield* catalog.read(
      Effect.gen(function* () {
        const sql = yield* SqlClient
        const [state] = yield* sql<{ last_job: number }>`select last_job from state`
        const rows = yield* sql<{
          id: number
        }>`select id from pieces where segment in (select value from json_each(${names}))`
        return { job: (state?.last_job ?? 0) + 1, pieces: rows.map(({ id }) => id) }
      }),
    )

    const name = `${job}-0`
    const tables = tableNames.filter((table) => group.some((segment) => segment.tables.split(",").includes(table)))
    const connection = yield* (yield* Warehouse).connect(UPKEEP_MEMORY_MB)
    let bytes = 0
    for (const table of tables) {
      const inputs = group.filter((each) => each.tables.split(",").includes(table))
      const target = join(root, segmentPath(name, table))
      yield* connection.run(`
        copy (
          select * from ${parquetFiles(inputs.map((each) => join(root, segmentPath(each.name, table))))}
          where piece in (select unnest([${pieces.join()}]))
        ) to ${sqlText(target)} (format parquet, row_group_size 4096, use_tmp_file false)`)
      bytes += yield* Effect.gen(function* () {
        yield* fs.chmod(target, 0o600)
        const file = yield* fs.open(target, { flag: "r+" })
        yield* file.sync
        return Number((yield* file.stat).size)
      }).pipe(Effect.mapError(ioFailed(`write ${target}`)))
    }
    // The new names must be on disk before the catalog points at them. Windows cannot flush a folder.
    yield* Effect.ignore(Effect.flatMap(fs.open(join(root, "segments")), (folder) => folder.sync))

    const source_bytes = group.reduce((sum, { live_bytes }) => sum + live_bytes, 0)
    yield* catalog.write(
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* addSegments([{ name, tables, bytes, pieces: pieces.length, source_bytes }])
        yield* sql`update pieces set segment = ${name} where segment in (select value from json_each(${names}))`
        yield* sql`update state set last_job = ${job}`
      }),
    )
  }).pipe(Effect.scoped)

/** Deletes the Parquet files that the catalog does not list: replaced ones, and any that a killed pass left. */
const sweep = (graceMs: number): Tidying =>
  Effect.gen(function* () {
    const { root, catalog } = yield* Corpus
    const fs = yield* FileSystem
    const { join } = yield* Path
    const now = yield* Clock.currentTimeMillis
    const listed = yield* catalog.write(
      Effect.gen(function* () {
        const sql = yield* SqlClient
        yield* sql`
          update segments set retired_at = ${now}
          where retired_at is null and not exists (select 1 from pieces where segment = name)`
        yield* sql`delete from segments where abs(${now} - retired_at) >= ${graceMs}`
        return new Set((yield* sql<{ name: string }>`select name from segments`).map(({ name }) => name))
      }),
    )
    const folder = join(root, "segments")
    for (const file of yield* Effect.orElseSucceed(fs.readDirectory(folder), () => [])) {
      const segment = /^(\d+-\d+)\.\w+\.parquet$/.exec(file)?.[1]
      if (segment === undefined || listed.has(segment)) continue
      yield* Effect.mapError(fs.remove(join(folder, file), { force: true }), ioFailed(`delete ${join(folder, file)}`))
    }
  })

/** Keeps the Parquet files few and full. The caller holds the writer's lock. */
export const tidySegments = ({ erasing }: { readonly erasing: boolean }): Tidying =>
  Effect.gen(function* () {
    const segments = yield* readCatalog(
      (sql) => sql<SegmentUse>`
          select name, tables, segments.bytes, segments.pieces, source_bytes,
            count(*) as live_pieces, sum(pieces.bytes) as live_bytes
          from segments join pieces on segment = name group by name`,
    )
    for (const group of rewrites(segments, erasing)) yield* rewrite(group)
    yield* sweep(erasing ? 0 : GRACE_MS)
  })
