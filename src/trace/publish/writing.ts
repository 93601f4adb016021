// Writes the published tables. Most rows go from the corpus to the folder inside DuckDB. Only those that may hold a
// secret, or that another machine has a part of, come out to be changed.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { Feedback, ioFailed } from "../../contract/mod.ts"
import { groupBy, loadRedact, slashed } from "../../platform/mod.ts"
import { Corpus, SPOOL_FOLDER } from "../corpus/corpus.ts"
import { OF_SESSIONS, parquetFiles, sqlText } from "../sql/duckdb.ts"
import { connect, type Views, viewsOn } from "../sql/views.ts"
import type { Folder } from "./folder.ts"
import type { DayPlan } from "./plan.ts"
import type { Row, Share } from "./share.ts"
import {
  cellRedactor,
  claimsTable,
  dayFile,
  mayHoldSecret,
  type PublishedTable,
  quotedName,
  storedType,
  writtenTables,
} from "./tables.ts"

/** Above the longest line that a transcript may have, escaped once more. */
const LONGEST_ROW_BYTES = 128_000_000
/** DuckDB writes a day on one thread. */
const WRITERS = 2
/** DuckDB holds about a megabyte for each pile on each thread, so with more days than this some share one. */
const MOST_PILES = 32

/** Rows wait here, by day, so that memory use does not grow with the corpus. */
export const spoolFolder: Effect.Effect<string, never, Corpus> = Effect.map(Corpus, ({ pathOf }) =>
  pathOf(SPOOL_FOLDER),
)

const inSpool = <A, E, R>(work: Effect.Effect<A, E, R>) =>
  Effect.flatMap(spoolFolder, (spool) => Effect.mapError(work, ioFailed(`write in ${spool}`)))

/** An empty folder, until the scope closes. */
const scratchFolder = Effect.fnUntraced(function* (path: string) {
  const fs = yield* FileSystem
  const clear = fs.remove(path, { recursive: true, force: true })
  yield* Effect.acquireRelease(Effect.zipRight(clear, fs.makeDirectory(path, { mode: 0o700 })), () =>
    Effect.ignore(clear),
  )
  return path
}, inSpool)

/** Sorts the days' rows into files, in one pass over the corpus. Gives the query for those of a day that may have some. */
const spoolRows = Effect.fnUntraced(function* (
  run: Views["run"],
  spool: string,
  { name, columns }: PublishedTable,
  days: ReadonlyArray<DayPlan>,
  divided: ReadonlyArray<string>,
) {
  const [fs, { join, dirname }] = [yield* FileSystem, yield* Path]
  const pileOf = new Map(days.map(({ day }, at) => [day, at % MOST_PILES]))
  const placed = days.flatMap(({ day, sessions }) => sessions.map((id) => [id, day, pileOf.get(day)]))
  const stored = columns.map(
    (column) => `${quotedName(column.name)}::${storedType(column)} as ${quotedName(column.name)}`,
  )
  yield* run(
    `copy (
      select ${stored.join(", ")}, day, pile, (${OF_SESSIONS} or ${mayHoldSecret(columns)}) is true as may_change
      from ${name} join (
        select place[1] as session_id, place[2] as day, place[3] as pile
        from (select unnest(from_json(?, '[["VARCHAR"]]')) as place)
      ) using (session_id)
    ) to ${sqlText(spool)} (format parquet, partition_by (pile, may_change), row_group_size 2048)`,
    [JSON.stringify(divided), JSON.stringify(placed)],
  )
  const files = (yield* fs.readDirectory(spool, { recursive: true })).filter((file) => file.endsWith(".parquet"))
  const byPartition = groupBy(files, (file) => slashed(dirname(file)))
  return (day: string, mayChange: boolean): string | undefined => {
    const own = byPartition.get(`pile=${pileOf.get(day)}/may_change=${mayChange}`)?.map((file) => join(spool, file))
    return own && `select * exclude (day) from ${parquetFiles(own)} where day = ${sqlText(day)}`
  }
}, inSpool)

/** Writes one table's files for some days, and names the days that had rows. */
const writeTable = Effect.fnUntraced(function* (
  run: Views["run"],
  share: Share,
  folder: Folder,
  table: PublishedTable,
  days: ReadonlyArray<DayPlan>,
) {
  const { name, columns } = table
  const [fs, { join }] = [yield* FileSystem, yield* Path]
  const { progress } = yield* Feedback
  const redact = yield* loadRedact
  const cleaners = columns.map((column) => [column.name, cellRedactor(redact, column)] as const)
  const lineOf = (row: Row) =>
    `${JSON.stringify(Object.fromEntries(cleaners.map(([key, clean]) => [key, clean(row[key])])))}\n`
  const types = columns.map((column) => `${quotedName(column.name)}: '${storedType(column)}'`).join(", ")

  yield* progress(`publishing ${name}`)
  const spool = yield* scratchFolder(join(yield* spoolFolder, name))
  const dayOf = new Map(days.flatMap(({ day, sessions }) => sessions.map((id) => [id, day] as const)))
  const isClaims = table === claimsTable
  const claims = groupBy(isClaims ? share.claims : [], ({ session_id }) => dayOf.get(session_id))
  const spooled = isClaims ? undefined : yield* spoolRows(run, spool, table, days, share.divided)

  const filled = new Set<string>()
  const writeDay = Effect.fnUntraced(function* (writer: Views, day: string) {
    const changed = join(spool, `${day}.jsonl`)
    let bytes = 0
    const add = (rows: ReadonlyArray<Row>) => {
      const lines = new TextEncoder().encode(rows.map(lineOf).join(""))
      bytes += lines.length
      return inSpool(fs.writeFile(changed, lines, { flag: "a" }))
    }
    const doubtful = spooled?.(day, true)
    if (claims.has(day)) yield* add(claims.get(day) ?? [])
    if (doubtful)
      yield* writer.batches(doubtful, [], (rows: ReadonlyArray<Row>) =>
        add(rows.flatMap((row) => share.partOf(name, row) ?? [])),
      )
    const plain = spooled?.(day, false)
    const sources = plain && (yield* writer.rows(`${plain} limit 1`)).length > 0 ? [plain] : []
    if (bytes > 0)
      sources.push(`from read_json(${sqlText(changed)}, format = 'newline_delimited', columns = {${types}},
        hive_partitioning = false, maximum_object_size = ${Math.min(bytes + 1024, LONGEST_ROW_BYTES)})`)
    if (sources.length === 0) return
    yield* folder.put(name, dayFile(day), (draft) =>
      writer.run(`copy (${sources.join(" union all ")}) to ${sqlText(draft)}
        (format parquet, compression zstd, row_group_size 8192, use_tmp_file false)`),
    )
    filled.add(day)
    yield* progress(`publishing ${name}: ${filled.size} of ${days.length} days`)
  })
  yield* Effect.forEach(
    Arr.split(days, WRITERS),
    (own) => Effect.flatMap(connect, (writer) => Effect.forEach(own, ({ day }) => writeDay(viewsOn(writer), day))),
    { concurrency: WRITERS },
  )
  return filled
}, Effect.scoped)

/** Writes every table's files for some days. Gives, by table, the days that had rows. */
export const writeTables = Effect.fnUntraced(function* (
  views: Views,
  share: Share,
  folder: Folder,
  days: ReadonlyArray<DayPlan>,
) {
  // Also with nothing to write, since a run that was killed leaves rows here that are not redacted.
  if ((yield* Corpus).exists) yield* scratchFolder(yield* spoolFolder)
  if (days.length === 0) return new Map<string, ReadonlySet<string>>()
  const turn = yield* Effect.makeSemaphore(1)
  const run: Views["run"] = (...statement) => turn.withPermits(1)(views.run(...statement))
  // Redacting tools' results takes half of the time, on this one thread. DuckDB writes the other tables meanwhile.
  const [others, results] = Arr.partition(writtenTables, ({ name }) => name === "tool_results")
  const filled = yield* Effect.forEach(
    [...results, ...others],
    (table) => Effect.map(writeTable(run, share, folder, table, days), (own) => [table.name, own] as const),
    { concurrency: 2 },
  )
  return new Map<string, ReadonlySet<string>>(filled)
}, Effect.scoped)
