// Finding the files of a corpus that are not as they were written, and saying how to mend them.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { StoreError } from "../../../contract/mod.ts"
import { command } from "../../../contract/mod.ts"
import { counted, mayExist, objectOf, parseJson } from "../../../platform/mod.ts"
import {
  type Database,
  Flag,
  findAll,
  findColumn,
  jsonList,
  Num,
  query,
  type RowOf,
  Text,
  TextOrNull,
} from "../../../store/mod.ts"
import type { TableName } from "../../convert/rows.ts"
import { CorpusDamaged } from "../../errors.ts"
import { connectForUpkeep, DuckDb, parquetFiles } from "../../sql/duckdb.ts"
import { segmentPath, tablesIn } from "../job.ts"
import { Transcripts } from "../transcripts.ts"

/** With `is_summed_late`, its checksums were not taken when it was written, so they do not show that it was ever whole. */
export const ListedSegment = { name: Text, tables: Text, checksums: TextOrNull, is_summed_late: Num }
export type ListedSegment = RowOf<typeof ListedSegment>

/** A segment's file, or a blob. */
export interface DamagedFile {
  readonly path: string
  readonly segment?: string
  readonly table?: TableName
  readonly blob?: string
}

/** As much of `Corpus` as is needed here. That service cannot be named, since its own file imports this one. */
interface Located {
  readonly pathOf: (name: string) => string
  readonly catalog: Database
}

/** Whether DuckDB's message may tell of a Parquet file that is damaged or gone. It seldom says which. */
export const mayBeDamage = (message: string): boolean =>
  /\.parquet\b|Parquet|TProtocol|don't know what type|decompression|Invalid (Page|string encoding)|Out of buffer/.test(
    message,
  )

export const filesOf = ({ pathOf }: Located, segments: ReadonlyArray<ListedSegment>) =>
  segments.flatMap(({ name, tables, checksums }) => {
    const sums = objectOf(parseJson(checksums ?? "{}"))
    return tablesIn(tables).map((table) => ({
      segment: name,
      table,
      checksum: sums[table],
      path: pathOf(segmentPath(name, table)),
    }))
  })

/** A file that is there but may not be read, as for its permissions, is not damaged. */
const hasChanged = ({ path, checksum }: { readonly path: string; readonly checksum: unknown }) =>
  Effect.matchEffect(
    Effect.flatMap(Transcripts, (files) => files.checksum(path)),
    {
      onSuccess: (found) => Effect.succeed(found !== (checksum ?? found)),
      onFailure: () => Effect.negate(mayExist(path)),
    },
  )

/** The files of these segments that are gone, or do not match their checksums. */
export const changedFiles = (
  corpus: Located,
  segments: ReadonlyArray<ListedSegment>,
): Effect.Effect<ReadonlyArray<DamagedFile>, never, Transcripts | FileSystem> =>
  Effect.filter(filesOf(corpus, segments), hasChanged)

/** A blob is named by its checksum. */
export const changedBlobs = Effect.fnUntraced(function* ({ pathOf, catalog }: Located) {
  const blobs = yield* catalog.read(findColumn(Text)`select distinct path from blobs`)
  const files = blobs.map((path) => ({ blob: path, path: pathOf(path), checksum: /[0-9a-f]{64}/.exec(path)?.[0] }))
  const changed: ReadonlyArray<DamagedFile> = yield* Effect.filter(files, hasChanged)
  return changed
})

/** The files of these segments that DuckDB cannot read to the end. */
export const unreadableFiles = (
  corpus: Located,
  segments: ReadonlyArray<ListedSegment>,
): Effect.Effect<ReadonlyArray<DamagedFile>, never, DuckDb | Path> =>
  Effect.gen(function* () {
    if (segments.length === 0) return []
    const connection = yield* connectForUpkeep
    return yield* Effect.filter(filesOf(corpus, segments), ({ path }) =>
      Effect.match(connection.run(`select max(hash(columns(*))), max(piece) from ${parquetFiles([path])}`), {
        onSuccess: () => false,
        onFailure: ({ message }) => !/Out of Memory|Permission denied/.test(message),
      }),
    )
  }).pipe(Effect.scoped)

export const liveSegments = ({ catalog }: Located): Effect.Effect<ReadonlyArray<ListedSegment>, StoreError> =>
  catalog.read(findAll(ListedSegment)`select * from segments where name in (select segment from pieces)`)

/** The sources that still have rows in these files. `is_there` if a pass finds its file in the agent's own folders. */
export const sourcesIn = ({ catalog }: Located, files: ReadonlyArray<DamagedFile>) => {
  const segments = files.flatMap(({ segment }) => segment ?? [])
  const blobs = files.flatMap(({ blob }) => blob ?? [])
  return catalog.read(
    query(
      (sql) => findAll({ id: Num, session_id: Text, is_there: Flag })`
        select id, session_id, not is_gone and not is_imported and edition > 0 as is_there from sources
        where id in (select source_id from pieces where segment in ${jsonList(sql, segments)})
          or id in (select source_id from blobs where path in ${jsonList(sql, blobs)})
        order by session_id`,
    ),
  )
}

/** Fails with the first of these files, if any is still in use, and with the way to mend them all. */
export const refuseDamaged = Effect.fnUntraced(function* (
  corpus: Located,
  files: ReadonlyArray<DamagedFile>,
): Effect.fn.Return<void, CorpusDamaged | StoreError> {
  const sources = files.length > 0 ? yield* sourcesIn(corpus, files) : []
  if (sources.length === 0) return
  const others = new Set(files.map(({ path }) => path)).size - 1
  const cause = `${files[0]?.path} is damaged or gone${others > 0 ? `, like ${counted(others, "other file")}` : ""}`
  const alone = new Set(sources.flatMap(({ session_id, is_there }) => (is_there ? [] : session_id)))
  return yield* alone.size === 0
    ? new CorpusDamaged({ message: `${cause}; read the transcripts again`, hint: command`trace materialize --force` })
    : new CorpusDamaged({
        message: `${cause}, and ${counted(alone.size, "session")} there may have no transcript left; restore a backup with --force, or keep the costs and what can still be read`,
        hint: command`trace materialize --salvage`,
      })
})

/** Reads every segment with DuckDB, if that is at hand, and fails if one is damaged. */
export const requireWhole = Effect.fnUntraced(function* (
  corpus: Located,
): Effect.fn.Return<void, CorpusDamaged | StoreError, Path> {
  const duckDb = yield* Effect.serviceOption(DuckDb)
  if (Option.isNone(duckDb)) return
  const probe = unreadableFiles(corpus, yield* liveSegments(corpus))
  yield* refuseDamaged(corpus, yield* Effect.provideService(probe, DuckDb, duckDb.value))
})

/** Fails if a segment does not match its checksums. */
export const requireUnchanged = (corpus: Located) =>
  liveSegments(corpus).pipe(
    Effect.flatMap((segments) => changedFiles(corpus, segments)),
    Effect.flatMap((files) => refuseDamaged(corpus, files)),
  )
