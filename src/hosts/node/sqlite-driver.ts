// On better-sqlite3 itself: @effect/sql-sqlite-node takes longer to find a prepared statement than SQLite to run it.
import type { SqlClient } from "@effect/sql/SqlClient"
import Sqlite from "better-sqlite3"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { sqliteClientOn } from "../sql/mod.ts"

const rowsOf = <Row>(statement: Sqlite.Statement<Array<unknown>, Row>, parameters: ReadonlyArray<unknown>) => {
  if (statement.reader) return statement.all(...parameters)
  statement.run(...parameters)
  return []
}

/** A connection until the scope closes. A file that cannot be opened is a defect, for the caller to name. */
export const openClient = (filename: string, readonly = false): Effect.Effect<SqlClient, never, Scope.Scope> =>
  Effect.flatMap(
    Effect.acquireRelease(
      Effect.sync(() => {
        // The addon reads this once, as it loads. It lets a `file:` name carry options.
        process.env.SQLITE_USE_URI ??= "1"
        return new Sqlite(filename, { readonly })
      }),
      (database) => Effect.sync(() => database.close()),
    ),
    (database) =>
      sqliteClientOn({
        prepare: (text) => database.prepare<Array<unknown>, Array<unknown>>(text),
        records: (statement, parameters) => rowsOf(statement.reader ? statement.raw(false) : statement, parameters),
        arrays: (statement, parameters) => rowsOf(statement.reader ? statement.raw() : statement, parameters),
      }),
  )
