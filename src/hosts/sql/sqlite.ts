import type { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Statement from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import { sqlClientOn } from "./client.ts"

const MOST_PREPARED = 500

type Rows<Prepared, Row> = (statement: Prepared, parameters: ReadonlyArray<unknown>) => ReadonlyArray<Row>

interface SyncDriver<Prepared> {
  readonly prepare: (text: string) => Prepared
  readonly records: Rows<Prepared, unknown>
  readonly arrays: Rows<Prepared, ReadonlyArray<unknown>>
  /** Gives what the driver threw the `code` that `sqliteError` knows it by. */
  readonly named?: (error: unknown) => unknown
}

/** A client on an SQLite driver that answers at once, which keeps the statements that it has prepared. */
export const sqliteClientOn = <Prepared>({
  prepare,
  records,
  arrays,
  named = identity,
}: SyncDriver<Prepared>): Effect.Effect<SqlClient> => {
  const prepared = new Map<string, Prepared>()
  const keep = (text: string) => {
    const statement = prepare(text)
    if (prepared.size === MOST_PREPARED) prepared.clear()
    prepared.set(text, statement)
    return statement
  }
  const running =
    <Row>(rows: Rows<Prepared, Row>) =>
    (text: string, parameters: ReadonlyArray<unknown>) =>
      Effect.try({
        try: () => rows(prepared.get(text) ?? keep(text), parameters),
        catch: (error) => new SqlError({ cause: named(error) }),
      })
  return sqlClientOn(Statement.makeCompilerSqlite(), { records: running(records), arrays: running(arrays) })
}
