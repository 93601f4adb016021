import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { StoreBusy, type StoreError } from "../contract/mod.ts"
import { inRealTime } from "../platform/mod.ts"
import type { Database } from "./database.ts"
import { POSTGRES_SCHEMA } from "./migrator.ts"
import { findColumn, query, Text } from "./rows.ts"

interface Scrubbed extends Pick<Database, "location" | "read" | "write"> {
  readonly patienceMs: number
  /** Runs a statement outside any transaction. */
  readonly alone: (
    statement: (sql: SqlClient) => Effect.Effect<unknown, SqlError>,
  ) => Effect.Effect<unknown, StoreError>
}

const tables = findColumn(Text)`select tablename from pg_tables where schemaname = ${POSTGRES_SCHEMA}`

/** The other transactions that can see rows of this database. Autovacuum, which has no user, is left out. */
const openTransactions = findColumn(Text)`
    select distinct virtualtransaction as id from pg_locks join pg_stat_activity using (pid)
    where datname = current_database() and pid <> pg_backend_pid() and usesysid is not null
      and (backend_xmin is not null or backend_xid is not null)`

/** Rewrites each table without its deleted rows, which PostgreSQL keeps while an earlier transaction could read them. */
export const scrubPostgres = Effect.fnUntraced(function* ({
  location,
  read,
  write,
  patienceMs,
  alone,
}: Scrubbed): Effect.fn.Return<void, StoreError> {
  const earlier = yield* read(openTransactions)
  const isAnyOpen = Effect.map(read(openTransactions), (open) => open.some((id) => earlier.includes(id)))
  const schedule = Schedule.upTo(Schedule.spaced("50 millis"), patienceMs)
  yield* inRealTime(Effect.repeat(isAnyOpen, { while: (is) => is, schedule }))
  if (yield* isAnyOpen)
    return yield* new StoreBusy({
      message: `${location} has a transaction open from before, so its tables still hold old data; try again`,
    })
  for (const tablename of yield* read(tables)) {
    const table = `${POSTGRES_SCHEMA}.${tablename}`
    // No limit can be set on VACUUM's own wait for this lock, and all who use the table would queue behind it.
    yield* write(query((sql) => sql`lock table ${sql(table)} in access exclusive mode`))
    yield* alone((sql) => sql`vacuum (full, analyze) ${sql(table)}`)
  }
})
