// Copies whole stores, table by table, from what the schema says: a table that a later migration adds is covered.
import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { noteGrowth } from "./inserts.ts"
import type { Migration } from "./migrator.ts"
import { findAll, findNumber, type Query, query, Text } from "./rows.ts"

type Row = Record<string, unknown>

export interface StoreTable {
  readonly name: string
  /** The columns that SQLite keeps its rows in the order of. */
  readonly key: ReadonlyArray<string>
}

/** The tables of an SQLite store that hold data of their own, each after those that it refers to. */
export const dataTables = (migrations: ReadonlyArray<Migration>): Query<ReadonlyArray<StoreTable>> =>
  Effect.gen(function* () {
    const leftOut = ["migrations", ...migrations.flatMap(({ indexTables = [] }) => indexTables)]
    const rows = yield* findAll({ name: Text, key: Text })`
      select made.name, iif(wr, (select group_concat(name order by pk) from pragma_table_info(made.name) where pk), 'rowid') as key
      from sqlite_master as made join pragma_table_list as listed using (name)
      where listed.type = 'table' and made.name not glob 'sqlite_*' order by made.rowid`
    return rows.filter(({ name }) => !leftOut.includes(name)).map(({ name, key }) => ({ name, key: key.split(",") }))
  })

/** With SQLite's limit of 32,766 parameters, a page of a table of up to 65 columns is one statement. */
const PAGE = 500

/** Gives a table's rows to `visit` a page at a time, so that memory use stays flat. */
const eachPage = (
  sql: SqlClient,
  { name, key }: StoreTable,
  visit: (rows: ReadonlyArray<Row>) => Effect.Effect<unknown, SqlError>,
): Effect.Effect<void, SqlError> =>
  sql.onDialectOrElse({
    pg: () =>
      Effect.gen(function* () {
        yield* sql`declare page no scroll cursor for select * from ${sql(name)}`
        const next = sql.unsafe<Row>(`fetch ${PAGE} from page`)
        for (let rows = yield* next; rows.length > 0; rows = yield* next) yield* visit(rows)
        yield* sql`close page`
      }),
    orElse: () =>
      Effect.gen(function* () {
        const order = sql.literal(key.join())
        const after = (
          last?: Row,
        ) => sql<Row>`select ${sql.literal(key[0] === "rowid" ? "rowid as rowid, *" : "*")} from ${sql(name)}
          where ${last ? sql`(${order}) > ${sql.in(key.map((column) => last[column]))}` : sql`true`}
          order by ${order} limit ${PAGE}`
        for (let rows = yield* after(); rows.length > 0; rows = yield* after(rows.at(-1)))
          yield* visit(rows.map(({ rowid: _, ...row }) => row))
      }),
  })

/** Makes `to` hold exactly what `from` does. Both must be in a transaction. */
export const copyTables = Effect.fnUntraced(function* (
  tables: ReadonlyArray<StoreTable>,
  { from, to }: { readonly from: SqlClient; readonly to: SqlClient },
): Effect.fn.Return<void, SqlError> {
  for (const { name } of tables.toReversed()) yield* to`delete from ${to(name)}`
  for (const table of tables) {
    let added = 0
    yield* eachPage(from, table, (rows) => {
      added += rows.length
      return to`insert into ${to(table.name)} ${to.insert(rows)}`
    })
    yield* noteGrowth(to, table.name, added)
  }
})

/** The number of rows in each table that has any. */
export const countRows = (tables: ReadonlyArray<StoreTable>): Query<Readonly<Record<string, number>>> =>
  query((sql) =>
    Effect.forEach(tables, ({ name }) =>
      Effect.map(findNumber`select count(*) from ${sql(name)}`, (count) => [name, count] as const),
    ),
  ).pipe(Effect.map((counts) => Object.fromEntries(counts.filter(([, count]) => count > 0))))
