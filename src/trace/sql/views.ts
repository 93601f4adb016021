import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { loadPrices, type PriceList, type Prices } from "../../model/mod.ts"
import { Settings } from "../../project/mod.ts"
import { findAll, jsonList, Text } from "../../store/mod.ts"
import { type ColumnType, type TableName, tableNames, tables } from "../convert/rows.ts"
import { Corpus, readCatalog } from "../corpus/corpus.ts"
import { segmentPath } from "../corpus/job.ts"
import { CorpusChanged, type CorpusFault, type EngineFailed } from "../errors.ts"
import { profileTables } from "../profile/tables.ts"
import { queryMemorySetting } from "../settings.ts"
import { analyticsTables } from "./analytics-tables.ts"
import { definitions } from "./definitions.ts"
import { type Connection, connectForUpkeep, DuckDb, type Parameters, parquetFiles, sqlText } from "./duckdb.ts"
import { derivedRelations, type Loaded, loadedTables } from "./foundations.ts"
import { REDACTING_MACRO, redactedCell } from "./redaction.ts"
import { creationOf } from "./relation.ts"

export type Querying = Corpus | DuckDb | Prices | Settings | Path

const allLoaded = [...loadedTables, ...profileTables, ...analyticsTables]

const creations: ReadonlyMap<string, string> = new Map([
  ...derivedRelations.map(({ name, as, sql }) => [name, `create ${as} ${name} as ${sql}`] as const),
  ...definitions.map((definition) => [definition.name, creationOf(definition)] as const),
])

/** A quoted word is a column's name, not a relation's, in the SQL written here. */
const wordsIn = (sql: string): ReadonlyArray<string> => sql.replace(/"\w+"/g, "").match(/\w+/g) ?? []

/** Every word in `words` and in the SQL behind them, each after all that it needs. */
const closureOf = (words: Iterable<string>): ReadonlyArray<string> => {
  const seen = new Set<string>()
  const ordered: Array<string> = []
  const visit = (word: string) => {
    if (seen.has(word)) return
    seen.add(word)
    wordsIn(creations.get(word) ?? "").forEach(visit)
    ordered.push(word)
  }
  for (const word of words) visit(word)
  return ordered
}

const SQL_TYPES: Readonly<Record<ColumnType, string>> = {
  text: "VARCHAR",
  prose: "VARCHAR",
  json: "VARCHAR",
  integer: "BIGINT",
  time: "TIMESTAMP",
  flag: "BOOLEAN",
}

export const storedView = (table: TableName, files: ReadonlyArray<string>, redacted = false): string => {
  const columns = Object.entries<ColumnType>({ piece: "integer", session_id: "text", ...tables[table] })
  const select = columns.map(([name, type]) => {
    const cell = `${files.length > 0 ? name : "null"}::${SQL_TYPES[type]}`
    const isWritten = type === "prose" || type === "json"
    return `${redacted && isWritten ? redactedCell(name, cell, type === "json") : cell} as "${name}"`
  })
  return `create view _stored_${table} as select ${select.join(", ")} ${files.length > 0 ? `from ${parquetFiles(files)}` : "where false"}`
}

const loading = ({ name, columns }: Loaded, page: number, redacted: boolean): string => {
  const select = columns.map(({ name, type }, at) => {
    const cell = `cells[${at + 1}]`
    const isWritten = type === "VARCHAR" || type === "JSON"
    return `${redacted && isWritten ? redactedCell(name, cell, type === "JSON") : cell}::${type} as "${name}"`
  })
  return `${page === 0 ? `create table ${name} as` : `insert into ${name}`} select ${select.join(", ")} from (select unnest(from_json(?, '[["VARCHAR"]]')) as cells)`
}

const unpriced: PriceList = { priceOf: () => undefined, fetchedSteps: [] }

/** A file that was listed a moment ago is gone: another process has just erased or rewritten it. */
export const whenCorpusChanged = (error: EngineFailed): EngineFailed | CorpusChanged =>
  /No files found|No such file/.test(error.message)
    ? new CorpusChanged({
        message: `a file of the corpus is gone (${error.message.split("\n")[0]}); try again`,
      })
    : error

export interface ViewOptions {
  /** Leave out every other session. It is quicker, but history copied from those is then not known to be a copy. */
  readonly sessions?: ReadonlyArray<string>
  /** Every text is redacted before the query sees it, so no function can show a part of a secret. */
  readonly redacted?: boolean
  /** A folder that `copy` may write in. */
  readonly writesTo?: string
}

/** Left alone, a `copy` into partitions holds half a million rows on a thread for each core. */
const SPARING_WRITES = [
  "set threads = 2",
  "set partitioned_write_flush_threshold = 32768",
  "set partitioned_write_max_open_files = 16",
]

/** Opens DuckDB, empty. */
export const connect: Effect.Effect<Connection, CorpusFault, DuckDb | Settings | Scope.Scope> = Effect.gen(
  function* () {
    return yield* (yield* DuckDb).connect(yield* (yield* Settings).get(queryMemorySetting))
  },
)

/**
 * Creates the views and macros that `words` name, on one snapshot of the corpus, then seals the connection: from
 * there on it can read those Parquet files and reach nothing else.
 */
export const createViews = (
  connection: Connection,
  words: Iterable<string>,
  options: ViewOptions = {},
): Effect.Effect<void, CorpusFault, Querying> => createPricedViews(connection, words, options, loadPrices)

const createPricedViews = Effect.fnUntraced(function* <R>(
  connection: Connection,
  words: Iterable<string>,
  { sessions, redacted = false, writesTo }: ViewOptions,
  priceList: Effect.Effect<PriceList, CorpusFault, R>,
) {
  const { root, pathOf } = yield* Corpus
  const { basename } = yield* Path
  const needed = closureOf(words)
  const wanted = allLoaded.filter(({ name }) => needed.includes(name))
  const prices = wanted.some(({ needsPrices }) => needsPrices) ? yield* priceList : unpriced

  const snapshot = yield* readCatalog(
    Effect.fnUntraced(function* (sql) {
      const inScope = sessions
        ? sql`join sources on sources.id = source_id
          where session_id in ${jsonList(sql, sessions)}`
        : sql``
      return {
        segments: yield* findAll({ name: Text, tables: Text })`
          select name, tables from segments where name in (select segment from pieces ${inScope})`,
        rows: yield* Effect.forEach(wanted, (table) => table.rows({ sessions, prices })),
      }
    }),
  )

  const stored = tableNames
    .filter((table) => needed.includes(`_stored_${table}`))
    .map((table) => {
      const holding = snapshot.segments.filter((segment) => segment.tables.split(",").includes(table))
      return { table, files: holding.map(({ name }) => pathOf(segmentPath(name, table))) }
    })
  if (redacted) yield* connection.run(REDACTING_MACRO)
  for (const [at, table] of wanted.entries()) {
    for (const [page, rows] of [snapshot.rows[at] ?? "[]"].flat().entries())
      yield* connection.run(loading(table, page, redacted), [rows])
  }
  const statements = [
    "set TimeZone = 'UTC'",
    "set parquet_metadata_cache = true",
    "set enable_external_file_cache = false",
    `set allowed_paths = [${stored.flatMap(({ files }) => files.map(sqlText)).join(", ")}]`,
    ...(writesTo === undefined ? [] : [`set allowed_directories = [${sqlText(writesTo)}]`, ...SPARING_WRITES]),
    "set enable_external_access = false",
    "set lock_configuration = true",
    `create macro _now() as ${yield* Clock.currentTimeMillis}::BIGINT`,
    `create macro _corpus() as ${sqlText(basename(root))}`,
    ...stored.map(({ table, files }) => storedView(table, files, redacted)),
    ...needed.flatMap((name) => creations.get(name) ?? []),
  ]
  yield* Effect.mapError(connection.run(statements.join(";\n")), whenCorpusChanged)
})

/** Orlop's own queries on the views. A row's type is the caller's word for what its SQL selects. */
export interface Views {
  readonly run: (sql: string, parameters?: Parameters) => Effect.Effect<void, CorpusFault>
  readonly rows: <Row>(sql: string, parameters?: Parameters) => Effect.Effect<ReadonlyArray<Row>, CorpusFault>
  /** As `rows`, some two thousand at a time. */
  readonly batches: <Row, E, R>(
    sql: string,
    parameters: Parameters,
    each: (rows: ReadonlyArray<Row>) => Effect.Effect<unknown, E, R>,
  ) => Effect.Effect<void, CorpusFault | E, R>
}

/** A loop, since `Object.fromEntries` takes several times as long. */
const recordOf = (columns: ReadonlyArray<string>, cells: ReadonlyArray<unknown>): Record<string, unknown> => {
  const record: Record<string, unknown> = {}
  let at = 0
  for (const name of columns) record[name] = cells[at++]
  return record
}

export const viewsOn = (connection: Connection): Views => {
  const batches = <Row, E, R>(
    sql: string,
    parameters: Parameters,
    each: (rows: ReadonlyArray<Row>) => Effect.Effect<unknown, E, R>,
  ) =>
    connection
      .stream(sql, parameters, (rows, columns) => each(rows.map((row) => recordOf(columns, row) as Row)))
      .pipe(Effect.asVoid)
  return {
    run: (sql, parameters) => Effect.mapError(connection.run(sql, parameters), whenCorpusChanged),
    batches,
    rows: <Row>(sql: string, parameters: Parameters = []) =>
      Effect.suspend(() => {
        const all: Array<Row> = []
        const collect = (rows: ReadonlyArray<Row>) => Effect.succeed(all.push(...rows))
        return Effect.as(Effect.mapError(batches(sql, parameters, collect), whenCorpusChanged), all)
      }),
  }
}

/** Opens the views that `queries` name, until the scope closes. */
export const openViews = Effect.fnUntraced(function* (
  queries: ReadonlyArray<string>,
  options?: ViewOptions,
): Effect.fn.Return<Views, CorpusFault, Querying | Scope.Scope> {
  const connection = yield* connect
  yield* createViews(connection, queries.flatMap(wordsIn), options)
  return viewsOn(connection)
})

/** The rows of one query of Orlop's own. */
export const queryViews = <Row>(
  sql: string,
  parameters?: Parameters,
  options?: ViewOptions,
): Effect.Effect<ReadonlyArray<Row>, CorpusFault, Querying> =>
  Effect.scoped(Effect.flatMap(openViews([sql], options), (views) => views.rows<Row>(sql, parameters)))

/** As `queryViews`, for a pass: it knows no prices, and the user's limits do not hold for it. */
export const queryForUpkeep = Effect.fnUntraced(function* <Row>(
  sql: string,
  parameters: Parameters,
  options: ViewOptions,
) {
  const connection = yield* connectForUpkeep
  yield* createPricedViews(connection, wordsIn(sql), options, Effect.succeed(unpriced))
  return yield* viewsOn(connection).rows<Row>(sql, parameters)
}, Effect.scoped)
