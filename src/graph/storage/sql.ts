import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"

export type Query<A, R = never> = Effect.Effect<A, SqlError, SqlClient | R>

export const query = <A>(build: (sql: SqlClient) => Effect.Effect<A, SqlError>): Query<A> =>
  Effect.flatMap(SqlClient, build)

/** `column in (…)` for a list of any length, bound as one parameter. */
export const isAmong = (
  sql: SqlClient,
  column: string,
  values: ReadonlyArray<string> | ReadonlyArray<number>,
): Fragment => {
  const list = JSON.stringify(values)
  const type = sql.literal(typeof values[0] === "number" || column === "id" ? "bigint" : "text")
  return sql.onDialectOrElse({
    pg: () =>
      sql`${sql.literal(column)} in (select cast(jsonb_array_elements_text(cast(${list} as jsonb)) as ${type}))`,
    orElse: () => sql`${sql.literal(column)} in (select value from json_each(${list}))`,
  })
}

/** A JSON column holds this text somewhere. It narrows a scan; the caller checks the decoded rows. */
export const mentions = (sql: SqlClient, column: string, text: string): Fragment =>
  sql`replace(${sql.literal(column)}, ${JSON.stringify(text).slice(1, -1)}, '') <> ${sql.literal(column)}`

const MOST_PARAMETERS = 100

/** Inserts rows, as many to a statement as every database allows. */
export const insertAll = (
  table: string,
  columns: ReadonlyArray<string>,
  rows: ReadonlyArray<ReadonlyArray<string | number | null>>,
): Query<void> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const perStatement = Math.floor(MOST_PARAMETERS / columns.length)
    const mark = sql.onDialectOrElse({ pg: () => (at: number) => `$${at + 1}`, orElse: () => () => "?" })
    const statementFor = (count: number) => {
      const tuple = (_: unknown, row: number) => `(${columns.map((_, at) => mark(row * columns.length + at))})`
      return `insert into ${table} (${columns}) values ${Array.from({ length: count }, tuple)}`
    }
    const full = rows.length < perStatement ? "" : statementFor(perStatement)
    for (let at = 0; at < rows.length; at += perStatement) {
      const some = rows.slice(at, at + perStatement)
      yield* sql.unsafe(some.length === perStatement ? full : statementFor(some.length), some.flat())
    }
  })
