import type { SqlClient } from "@effect/sql/SqlClient"
import type { Fragment } from "@effect/sql/Statement"
import { jsonList } from "../../store/mod.ts"

/** `column in (…)` for a list of any length, bound as one parameter. */
export const isAmong = (sql: SqlClient, column: string, values: ReadonlyArray<string | number>): Fragment =>
  values.length === 0
    ? sql`false`
    : sql`${sql.literal(column)} in ${jsonList(sql, values, typeof values[0] === "number" ? "integer" : "text")}`

/** A JSON column holds this text somewhere. It narrows a scan; the caller checks the decoded rows. */
export const mentions = (sql: SqlClient, column: string, text: string): Fragment =>
  sql`replace(${sql.literal(column)}, ${JSON.stringify(text).slice(1, -1)}, '') <> ${sql.literal(column)}`

/** All of the conditions that are given. */
export const allOf = (sql: SqlClient, conditions: ReadonlyArray<Fragment | false | undefined>): Fragment =>
  sql.and(conditions.filter((condition) => typeof condition === "object"))
