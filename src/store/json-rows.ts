import type { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import { identity } from "effect/Function"

type ColumnTypes<Row> = { readonly [Name in keyof Row & string]: "text" | "integer" }

const POSTGRES_TYPES = { text: "text", integer: "bigint" } as const

/** PostgreSQL's text can hold neither a NUL nor half of a surrogate pair. */
export const postgresText = (text: string): string => text.toWellFormed().replaceAll("\0", "\ufffd")

/** PostgreSQL looks a short list up in an index, where it may join a subquery to a whole table. */
const SHORT_LIST = 8

const storable = <A>(value: A): A | string => (typeof value === "string" ? postgresText(value) : value)

/** A list of any number of strings, or of integers, that spares parameters: `where id in ${jsonList(sql, ids)}`. */
export const jsonList = (
  sql: SqlClient,
  values: Iterable<string | number>,
  type: "text" | "integer" = "text",
): Fragment => {
  const list = [...values]
  // SQLite builds a table for any other list, however short.
  if (list.length === 1) return sql`(${list[0]})`
  return sql.onDialectOrElse({
    pg: () =>
      list.length > 0 && list.length <= SHORT_LIST
        ? sql`${sql.in(list)}`
        : sql`(select unnest(${list.map(storable)}::${sql.literal(POSTGRES_TYPES[type])}[]))`,
    orElse: () => sql`(select value from json_each(${JSON.stringify(list)}))`,
  })
}

/** A Durable Object refuses a value of over 2 MB, and a character takes up to three bytes. */
const BATCH_CHARACTERS = 600_000

function* batches<Row>(rows: Iterable<Row>, encode: (row: Row) => string): Generator<string> {
  let batch: Array<string> = []
  let size = 0
  for (const row of rows) {
    const item = encode(row)
    if (batch.length > 0 && size + item.length > BATCH_CHARACTERS) {
      yield `[${batch.join()}]`
      batch = []
      size = 0
    }
    batch.push(item)
    size += item.length
  }
  if (batch.length > 0) yield `[${batch.join()}]`
}

/** Any number of rows as `select` statements of one bound parameter each, with the columns in the order given. */
export function* jsonRows<Row>(sql: SqlClient, types: ColumnTypes<Row>, rows: Iterable<Row>): Generator<Fragment> {
  const names = Object.keys(types).filter((name): name is keyof Row & string => name in types)
  const columns = (read: (at: number, type: "text" | "integer") => string) =>
    sql.literal(names.map((name, at) => `${read(at, types[name])} as ${name}`).join(", "))
  const cell = sql.onDialectOrElse({ pg: () => storable, orElse: () => identity })
  for (const json of batches(rows, (row) => JSON.stringify(names.map((name) => cell(row[name]))))) {
    yield sql.onDialectOrElse({
      pg: () =>
        sql`select ${columns((at, type) => `(value ->> ${at})::${POSTGRES_TYPES[type]}`)} from json_array_elements(${json}::json)`,
      // Without a `where`, SQLite reads a following `on conflict` as part of a join.
      orElse: () => sql`select ${columns((at) => `value ->> ${at}`)} from json_each(${json}) where true`,
    })
  }
}

/** SQLite compiles a statement anew each time that a bare parameter is its limit, and not when that is cast. */
export const limitTo = (sql: SqlClient, most: number | undefined): Fragment =>
  most === undefined ? sql`` : sql`limit cast(${most} as bigint)`
