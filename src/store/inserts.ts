// How every system writes many rows.
import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { type Query, query } from "./rows.ts"

/** How many values one statement binds. A database that takes fewer says so around each transaction. */
export class MostParameters extends Context.Reference<MostParameters>()("orlop/MostParameters", {
  defaultValue: () => 4000,
}) {}

export type NewRow = Readonly<Record<string, string | number | null | undefined | ReadonlyArray<string>>>

/** Gives `write` as many rows at a time as one statement can bind, with a value to spare. Counts the rows. */
export const inBatches = Effect.fnUntraced(function* <A extends NewRow>(
  rows: Iterable<A>,
  write: (batch: ReadonlyArray<A>) => Query<unknown>,
) {
  const most = yield* MostParameters
  let [batch, count, size]: [Array<A>, number, number] = [[], 0, 0]
  for (const row of rows) {
    size ||= Math.floor((most - 1) / Object.keys(row).length)
    count++
    if (batch.push(row) < size) continue
    yield* write(batch)
    batch = []
  }
  if (batch.length > 0) yield* write(batch)
  return count
})

/** Inserts any number of rows that have the same columns. If it fails, the caller must let the transaction fail. */
export const insertAll = (table: string, rows: Iterable<NewRow>, onConflict = ""): Query =>
  query((sql) => {
    // SQLite copies aside each page that a statement changes, unless told that the caller will roll back.
    const insert = sql.literal(sql.onDialectOrElse({ sqlite: () => "insert or fail", orElse: () => "insert" }))
    const write = (batch: ReadonlyArray<NewRow>) =>
      sql`${insert} into ${sql(table)} ${sql.insert(batch)} ${sql.literal(onConflict)}`
    return Effect.flatMap(inBatches(rows, write), (added) => noteGrowth(sql, table, added))
  })

/** Makes an insert an upsert: a row that has the same `key` already takes these columns of the new one. */
export const replacing = (key: string, columns: Iterable<string>): string =>
  `on conflict (${key}) do update set ${Array.from(columns, (name) => `${name} = excluded.${name}`).join(", ")}`

/** Inserts a row, or updates the one that has the same `key`. */
export const upsert = (table: string, key: string, row: NewRow): Query => {
  const others = Object.keys(row).filter((name) => !key.split(", ").includes(name))
  return insertAll(table, [row], replacing(key, others))
}

const MANY_ROWS = 200

/**
 * Call it after adding rows. PostgreSQL looks at a table anew only within a minute, and until then plans as for the
 * table that it knew, which turns the rest of a large import into a scan for every row.
 */
export const noteGrowth = (sql: SqlClient, table: string, added: number): Effect.Effect<unknown, SqlError> =>
  sql.onDialectOrElse({
    pg: () =>
      added < MANY_ROWS
        ? Effect.void
        : Effect.flatMap(
            sql`select 1 from pg_class where oid = ${table}::regclass and reltuples < ${added * 10}`,
            (outgrown) => (outgrown.length > 0 ? sql`analyze (skip_locked) ${sql(table)}` : Effect.void),
          ),
    orElse: () => Effect.void,
  })
