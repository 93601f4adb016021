// Copying and comparing the rows of two catalogs. The other one is attached as `other` to this one's connection.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { findColumn, hasRows, type Query, query, Text } from "../../store/mod.ts"

/** The large tables, each with the kind of note in `unsaved` that names its changed rows, and by which column. */
const NOTED = new Map<string, readonly [kind: string, column: string]>([
  ["sources", ["source", "id"]],
  ["blobs", ["source", "source_id"]],
  ["pieces", ["piece", "id"]],
  ["responses", ["piece", "piece"]],
  ["usage", ["piece", "piece"]],
  ["cost_states", ["piece", "piece"]],
  ["outlines", ["piece", "piece"]],
  ["sessions", ["session", "id"]],
  ["forgotten", ["session", "session_id"]],
  ["labels", ["session", "session_id"]],
  ["checkpoints", ["session", "session_id"]],
])

/** Bookkeeping, and what `trace embed` and the free stages of `trace analyze` work out again. */
const LEFT_OUT = new Set([
  ...["migrations", "unsaved", "plan_notes", "findings", "stage_notes", "embedding_model", "embedded_steps", "vectors"],
  ...["step_topics", "topic_terms", "communities", "community_profile"],
])

const copiedTables = Effect.map(
  findColumn(Text)`select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'`,
  (names) => names.filter((name) => !LEFT_OUT.has(name)),
)

/** It stays attached until the connection closes. */
export const attach = (file: string): Query => query((sql) => Effect.asVoid(sql`attach ${file} as other`))

/** Makes this catalog's rows the other's: all of them, or those that the other notes as unsaved. */
export const copyRows = Effect.fnUntraced(function* (
  extent: "all" | "unsaved",
): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  // Without a condition SQLite takes a short cut, which does not keep count of deferred foreign keys.
  const selections = (yield* copiedTables).map((table) => {
    const [kind, column] = (extent === "unsaved" && NOTED.get(table)) || []
    return {
      table,
      where: kind ? `where ${column} in (select id from other.unsaved where kind = '${kind}')` : "where true",
    }
  })
  yield* sql`pragma defer_foreign_keys = on`
  for (const { table, where } of selections.toReversed()) yield* sql.unsafe(`delete from main.${table} ${where}`)
  for (const { table, where } of selections)
    yield* sql.unsafe(`insert into main.${table} select * from other.${table} ${where}`)
})

/** Whether the two list different pieces, apart from those that the other notes as unsaved. */
export const differInPieces: Query<boolean> = query((sql) => {
  const summary = (schema: string) =>
    sql.literal(`select count(*), total(id) from ${schema}.pieces indexed by pieces_by_source
        where id not in (select id from other.unsaved where kind = 'piece')`)
  return hasRows`${summary("main")} except ${summary("other")}`
})

/** The large tables in which the two differ, apart from the rows that the other notes as unsaved. */
export const differingTables: Query<ReadonlyArray<string>> = Effect.map(
  Effect.filter([...NOTED], ([table, [kind, column]]) =>
    query((sql) => {
      const rows = (schema: string) =>
        `select * from ${schema}.${table} where ${column} not in (select id from other.unsaved where kind = '${kind}')`
      const lacking = (one: string, other: string) => `exists (${rows(one)} except ${rows(other)})`
      const found = sql.unsafe(`select 1 where ${lacking("main", "other")} or ${lacking("other", "main")}`)
      return Effect.map(found, ({ length }) => length > 0)
    }),
  ),
  (found) => found.map(([table]) => table),
)
