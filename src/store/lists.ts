// Lists and limits in a statement, in the form that each database runs quickest.
import type { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"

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

/** SQLite compiles a statement anew each time that a bare parameter is its limit, and not when that is cast. */
export const limitTo = (sql: SqlClient, most: number | undefined): Fragment =>
  most === undefined ? sql`` : sql`limit cast(${most} as bigint)`
