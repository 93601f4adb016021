// What Orlop adds to a connection of `@effect/sql-pg`: it notices a silent server, and cancels through a pooler.
import { connect } from "node:net"
import type { SqlClient } from "@effect/sql/SqlClient"
import type { Connection } from "@effect/sql/SqlConnection"
import * as PgClient from "@effect/sql-pg/PgClient"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import pg from "pg"
import { type PostgresConnection, postgresText } from "../../store/mod.ts"
import { around, pinned } from "../sql/mod.ts"

const CANCEL_MS = 500
/** The protocol's number for a CancelRequest. */
const CANCEL_REQUEST = 80_877_102

const compiler = PgClient.makeCompiler()

/** What the server gave this connection to cancel its statements with. `pg` keeps it, and does not declare it. */
const keyOf = (driver: pg.Client, part: "processID" | "secretKey"): number =>
  Predicate.hasProperty(driver, part) ? Number(driver[part]) : 0

/**
 * A server works on at a statement, and keeps its locks, after the connection has closed. The client's own way to
 * cancel needs a free connection and the server's process id, which a pooler hides.
 */
const cancelStatement = (driver: pg.Client): Promise<unknown> =>
  new Promise((resolve) => {
    const { host, port } = driver
    const request = Buffer.alloc(16)
    const words = [request.length, CANCEL_REQUEST, keyOf(driver, "processID"), keyOf(driver, "secretKey")]
    for (const [at, word] of words.entries()) request.writeInt32BE(word, at * 4)
    const socket = connect(host.startsWith("/") ? { path: `${host}/.s.PGSQL.${port}` } : { host, port })
    socket.setTimeout(CANCEL_MS, () => socket.destroy())
    socket.on("error", resolve).on("close", resolve).resume().write(request)
  })

const driverOf = (connection: Connection): pg.Client => {
  if (Predicate.hasProperty(connection, "pg") && connection.pg instanceof pg.Client) return connection.pg
  throw new Error("@effect/sql-pg no longer shows which of pg's clients it has reserved")
}

const newSession = (client: SqlClient, connection: Connection, driver: pg.Client): PostgresConnection => {
  let silenceMs = 0

  /** The pool does not lend an ended connection again. */
  const cut = (why?: Error) => {
    driver.connection.stream.destroy(why)
    void driver.end()
  }

  const watched = around(
    connection,
    (run) => (text, parameters) =>
      Effect.async((resume) => {
        const values = parameters.map((value) => (typeof value === "string" ? postgresText(value) : value))
        const timer = setTimeout(() => cut(new Error(`it said nothing for ${silenceMs / 1000} s`)), silenceMs)
        // In a fiber of its own, so that an interrupt comes here and not to the client.
        Effect.runFork(run(text, values)).addObserver((exit) => {
          clearTimeout(timer)
          resume(exit)
        })
        return Effect.promise(() => cancelStatement(driver).then(() => cut()))
      }),
  )

  return {
    ...pinned(client, watched, compiler),
    giveUpAfter: (ms) => {
      silenceMs = ms
    },
  }
}

const sessions = new WeakMap<pg.Client, PostgresConnection>()

/** The pool lends the same few connections again and again, so each gets its session once. */
export const sessionOn = (client: SqlClient, connection: Connection): PostgresConnection => {
  const driver = driverOf(connection)
  const session = sessions.get(driver) ?? newSession(client, connection, driver)
  sessions.set(driver, session)
  return session
}
