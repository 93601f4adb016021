import * as Reactivity from "@effect/experimental/Reactivity"
import * as SqlClient from "@effect/sql/SqlClient"
import type { Connection } from "@effect/sql/SqlConnection"
import type { SqlError } from "@effect/sql/SqlError"
import * as Statement from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { connections, type StoreClient } from "../../store/mod.ts"

/** Every client needs this service, for live queries, which Orlop does not use. */
export const withReactivity = Effect.provideServiceEffect(Reactivity.Reactivity, Reactivity.make)

/**
 * A client whose statements always run on one connection. All of `@effect/sql`'s clients share one slot for the open
 * transaction, so otherwise an embedding app's transaction would take Orlop's statements, and Orlop's the app's.
 */
export const pinned = (
  client: SqlClient.SqlClient,
  connection: Connection,
  compiler: Statement.Compiler = Statement.makeCompilerSqlite(),
): StoreClient => {
  const statements = Statement.make(Effect.succeed(connection), compiler, [], undefined)
  const control = (text: string) => connection.executeUnprepared(text, [], undefined)
  const sql = Object.assign(statements, { ...client, ...statements })
  connections.set(sql, connection)
  return { sql, control }
}

type Run<Row> = (text: string, parameters: ReadonlyArray<unknown>) => Effect.Effect<ReadonlyArray<Row>, SqlError>

/** A connection, from the two ways that Orlop runs a statement. */
const connectionOf = (records: Run<unknown>, arrays: Run<ReadonlyArray<unknown>>): Connection => ({
  execute: records,
  executeRaw: records,
  executeUnprepared: records,
  executeValues: arrays,
  executeStream: (text, parameters) => Stream.fromIterableEffect(records(text, parameters)),
})

/** The same connection, with something done around each of its statements. */
export const around = (connection: Connection, wrap: <Row>(run: Run<Row>) => Run<Row>): Connection =>
  connectionOf(
    wrap((text, parameters) => connection.execute(text, parameters, undefined)),
    wrap((text, parameters) => connection.executeValues(text, parameters)),
  )

/** A client for the SQLite that is built into Deno, or into a Durable Object. */
export const builtInSqlite = (
  records: Run<unknown>,
  arrays: Run<ReadonlyArray<unknown>>,
): Effect.Effect<StoreClient> => {
  const connection = connectionOf(records, arrays)
  return SqlClient.make({
    acquirer: Effect.succeed(connection),
    compiler: Statement.makeCompilerSqlite(),
    spanAttributes: [],
  }).pipe(
    Effect.map((client) => pinned(client, connection)),
    withReactivity,
  )
}
