import { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import { jsonList, noteGrowth, type Query } from "../../store/mod.ts"

/** `column in (…)` for a list of any length, bound as one parameter. */
export const isAmong = (sql: SqlClient, column: string, values: ReadonlyArray<string | number>): Fragment =>
  values.length === 0
    ? sql`false`
    : sql`${sql.literal(column)} in ${jsonList(sql, values, typeof values[0] === "number" ? "integer" : "text")}`

/** A JSON column holds this text somewhere. It narrows a scan; the caller checks the decoded rows. */
export const mentions = (sql: SqlClient, column: string, text: string): Fragment =>
  sql`replace(${sql.literal(column)}, ${JSON.stringify(text).slice(1, -1)}, '') <> ${sql.literal(column)}`

type Cell = string | number | null

const MOST_PARAMETERS = 100

/** Inserts rows, as many to a statement as every database allows. Large JSON texts go faster so than through `jsonRows`. */
export const insertAll = (
  table: string,
  columns: ReadonlyArray<string>,
  rows: ReadonlyArray<ReadonlyArray<Cell>>,
): Query<void> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const perStatement = Math.floor(MOST_PARAMETERS / columns.length)
    const mark = sql.onDialectOrElse({ pg: () => (at: number) => `$${at + 1}`, orElse: () => () => "?" })
    // SQLite copies aside each page that a statement changes, unless told that the caller will roll back.
    const insert = sql.onDialectOrElse({ sqlite: () => "insert or fail", orElse: () => "insert" })
    const statementFor = (count: number) => {
      const tuple = (_: unknown, row: number) => `(${columns.map((_, at) => mark(row * columns.length + at))})`
      return `${insert} into ${table} (${columns}) values ${Array.from({ length: count }, tuple)}`
    }
    const full = rows.length < perStatement ? "" : statementFor(perStatement)
    for (let at = 0; at < rows.length; at += perStatement) {
      const some = rows.slice(at, at + perStatement)
      const cells: Array<Cell> = []
      for (const row of some) cells.push(...row)
      yield* sql.unsafe(some.length === perStatement ? full : statementFor(some.length), cells)
    }
    yield* noteGrowth(sql, table, rows.length)
  })
