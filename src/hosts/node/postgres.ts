import { setTimeout as delay } from "node:timers/promises"
import { SqlError } from "@effect/sql/SqlError"
import * as PgClient from "@effect/sql-pg/PgClient"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import pg from "pg"
import { type Database, type Migration, postgresDatabase } from "../../store/mod.ts"
import { withReactivity } from "../sql/mod.ts"
import { sessionOn } from "./postgres-session.ts"

const CONNECTIONS = { read: 6, write: 4 }
const CONNECT_TIMEOUT_MS = 10_000
const QUEUE_TIMEOUT_MS = 30_000
const CLOSE_MS = 500

const types = new pg.TypeOverrides()
types.setTypeParser(pg.types.builtins.INT8, Number)
types.setTypeParser(pg.types.builtins.NUMERIC, Number)

const ignore = () => {}

/** The pool has one time limit for connecting and for queueing. A burst that timed out would only come back larger. */
class Connection extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super({ ...config, connectionTimeoutMillis: CONNECT_TIMEOUT_MS })
    // A lost connection fails its next statement. Unheard, the event would end the process.
    this.on("error", ignore)
  }
}

/** `pg` would send these as it connects, which a pooler refuses. Each transaction sets its own. */
const LIMITS = /(?<=[?&])(?:statement|lock|idle_in_transaction_session)_timeout=[^&]*&?/g

const LONGEST_STALL_MS = 86_400_000
const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, min: 60_000, h: 3_600_000 }

/** As PostgreSQL reads it: in milliseconds unless it names a unit, and 0 for no limit. */
const stallIn = (url: URL): number | undefined => {
  const [, count, unit = "ms"] = /^(\d+) ?(ms|s|min|h)?$/.exec(url.searchParams.get("statement_timeout") ?? "") ?? []
  return count === undefined ? undefined : Math.min(Number(count) * (UNIT_MS[unit] ?? 1) || Infinity, LONGEST_STALL_MS)
}

const openPool = (url: string, max: number): Effect.Effect<pg.Pool, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() =>
      new pg.Pool({
        connectionString: withPlainSslMode(url.replace(LIMITS, "")),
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
    // It would wait for a connection that is still being made, and for a server that no longer answers.
    (pool) => Effect.promise(() => Promise.race([pool.end(), delay(CLOSE_MS, undefined, { ref: false })])),
  )

/** `pg` checks the certificate in every one of these modes, and prints a page of warning unless it is asked to. */
const withPlainSslMode = (url: string): string =>
  url.includes("uselibpqcompat=") ? url : url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)\b/, "verify-full")

const openClient = (url: string, max: number): Effect.Effect<PgClient.PgClient, never, Scope.Scope> =>
  Effect.orDie(withReactivity(PgClient.fromPool({ acquire: openPool(url, max) })))

/** Connects on first use. */
export const openPostgres = Effect.fnUntraced(function* (
  url: string,
  migrations: ReadonlyArray<Migration>,
): Effect.fn.Return<Database, never, Scope.Scope> {
  const clients = { read: yield* openClient(url, CONNECTIONS.read), write: yield* openClient(url, CONNECTIONS.write) }
  const reserve = (purpose: keyof typeof clients) =>
    clients[purpose].reserve.pipe(
      // `pg` throws if it cannot read a certificate.
      Effect.catchAllDefect((cause) => new SqlError({ cause })),
      // An interrupted `reserve` would lose the connection that comes later. Left to finish, it gives that back.
      Effect.uninterruptible,
      Effect.disconnect,
      Effect.map((connection) => sessionOn(clients[purpose], connection)),
    )
  const parsed = new URL(url)
  const location = `${parsed.protocol}//${parsed.host}${parsed.pathname}`
  return postgresDatabase({ location, stallMs: stallIn(parsed), reserve }, migrations)
})
