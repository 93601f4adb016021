// On `pg` itself, for prepared statements and for integers as numbers, neither of which @effect/sql-pg gives.
import type { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Statement from "@effect/sql/Statement"
import * as Cause from "effect/Cause"
import * as Chunk from "effect/Chunk"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import pg from "pg"
import { type Database, type Migration, postgresDatabase, postgresText } from "../../store/mod.ts"
import { sqlClientOn } from "../sql/mod.ts"

const CONNECTIONS = { read: 6, write: 4 }
const CONNECT_TIMEOUT_MS = 10_000
const QUEUE_TIMEOUT_MS = 30_000
const MOST_UNANSWERED = 16
const MOST_PREPARED = 500

/** The statements that have a plan to keep. */
const PLANNED = /^\s*(select|insert|update|delete|with)\b/

const givesNoRows = (text: string): boolean => /^\s*(insert|update|delete)\b/.test(text) && !/\breturning\b/i.test(text)

/** After a fault that the body ignored, PostgreSQL answers `commit` by rolling back, and calls that a success. */
const NOT_COMMITTED = Object.assign(new Error("a statement failed, so nothing was changed"), { code: "25P02" })

const compiler = Statement.makeCompiler({
  dialect: "pg",
  placeholder: (index) => `$${index}`,
  onIdentifier: Statement.defaultEscape('"'),
  onRecordUpdate: () => ["", []],
  onCustom: () => ["", []],
})

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, Number)
types.setTypeParser(pg.types.builtins.NUMERIC, Number)

const ignore = () => {}

const clientOn = (connection: pg.PoolClient): Effect.Effect<SqlClient> => {
  // A lost connection fails its next statement. Unheard, the event would end the process.
  connection.on("error", ignore)
  const prepared = new Map<string, string>()
  let unanswered = 0
  let earlierFault: unknown

  const run = (text: string, parameters: ReadonlyArray<unknown>, rowMode?: "array") =>
    Effect.async<Array<Array<unknown>>, SqlError>((resume) => {
      const values = parameters.map((value) => (typeof value === "string" ? postgresText(value) : value))
      if (PLANNED.test(text) && !prepared.has(text) && prepared.size < MOST_PREPARED)
        prepared.set(text, `orlop_${prepared.size}`)
      const query = { text, values, rowMode, name: prepared.get(text) }
      // A project stays locked for every round trip, so a change that gives no rows is not waited for. If it fails, the
      // next statement that is waited for says so, at the latest the end of its transaction.
      if (givesNoRows(text) && unanswered < MOST_UNANSWERED) {
        unanswered++
        connection.query(query, (cause) => {
          unanswered--
          earlierFault ??= cause
        })
        return resume(Effect.succeed([]))
      }
      connection.query(query, (fault, result) => {
        const cause =
          earlierFault ?? fault ?? (text === "commit" && result.command === "ROLLBACK" ? NOT_COMMITTED : null)
        earlierFault = undefined
        resume(cause ? Effect.fail(new SqlError({ cause })) : Effect.succeed(result.rows))
      })
    })
  return sqlClientOn(compiler, {
    records: (text, parameters) => run(text, parameters),
    arrays: (text, parameters) => run(text, parameters, "array"),
  })
}

/** After a fault, such as a `begin` that timed out on its lock, a connection may still be in a transaction. */
const hasFaulted = (exit: Exit.Exit<unknown, unknown>): boolean =>
  Exit.isFailure(exit) && Chunk.some(Cause.failures(exit.cause), (error) => error instanceof SqlError)

/** The pool has one time limit for connecting and for queueing. A burst that timed out would only come back larger. */
class Connection extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super({ ...config, pipeline: true, connectionTimeoutMillis: CONNECT_TIMEOUT_MS })
  }
}

const openPool = (url: string, max: number): Effect.Effect<pg.Pool, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() =>
      new pg.Pool({
        connectionString: withPlainSslMode(url),
        max,
        types,
        fallback_application_name: "orlop",
        Client: Connection,
        connectionTimeoutMillis: QUEUE_TIMEOUT_MS,
        idleTimeoutMillis: 60_000,
        keepAlive: true,
        keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
      }).on("error", ignore),
    ),
    (pool) => Effect.promise(() => pool.end()),
  )

/** `pg` checks the certificate in every one of these modes, and prints a page of warning unless it is asked to. */
const withPlainSslMode = (url: string): string =>
  url.includes("uselibpqcompat=") ? url : url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)\b/, "verify-full")

/** Connects on first use. */
export const openPostgres = (
  url: string,
  migrations: ReadonlyArray<Migration>,
): Effect.Effect<Database, never, Scope.Scope> =>
  Effect.gen(function* () {
    const pools = { read: yield* openPool(url, CONNECTIONS.read), write: yield* openPool(url, CONNECTIONS.write) }
    const clients = new WeakMap<pg.PoolClient, SqlClient>()
    const reserve = (purpose: keyof typeof pools) =>
      Effect.acquireRelease(
        Effect.tryPromise({ try: () => pools[purpose].connect(), catch: (cause) => new SqlError({ cause }) }),
        (connection, exit) => Effect.sync(() => connection.release(hasFaulted(exit))),
      ).pipe(
        Effect.flatMap((connection) => {
          const known = clients.get(connection)
          return known ? Effect.succeed(known) : Effect.tap(clientOn(connection), (sql) => clients.set(connection, sql))
        }),
      )
    const { protocol, host, pathname } = new URL(url)
    return postgresDatabase({ location: `${protocol}//${host}${pathname}`, reserve }, migrations)
  })
