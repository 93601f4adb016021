import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"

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
