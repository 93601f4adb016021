import { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as Predicate from "effect/Predicate"
import * as Scope from "effect/Scope"
import { messageOf } from "../contract/mod.ts"
import type { Database, Transaction } from "./database.ts"
import { OverStoreLimit, StoreBusy, StoreDown, type StoreError, StoreFailed, StoreUnusable } from "./errors.ts"
import { LOCK_STORE, SHARE_STORE } from "./locks.ts"
import { type Migration, POSTGRES_SCHEMA } from "./migrator.ts"
import { bracketed, classified, migrating, SAVEPOINT } from "./transactions.ts"

/** Names what PostgreSQL (by SQLSTATE) or the network reported, and the way out. */
export const postgresError = (location: string, error: unknown): StoreError => {
  const cause = error instanceof SqlError ? error.cause : error
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  const why = messageOf(cause) || code
  const unusable = (what: string) => new StoreUnusable({ message: `${location} ${what} (${why})` })
  if (/^(55P03|40P01|40001|53300)$/.test(code) || why === "timeout exceeded when trying to connect") {
    return new StoreBusy({ message: `${location} is busy (${why}); nothing was changed, so try again` })
  }
  if (/^(28|3D)/.test(code) || /SSL|SASL|certificate/.test(why))
    return unusable("cannot be signed in to; check ORLOP_DATABASE_URL")
  if (Predicate.hasProperty(cause, "syscall") && cause.syscall === "open")
    return unusable("names a certificate or key that cannot be read; check ORLOP_DATABASE_URL")
  if (/^(42501|25006)$/.test(code)) return unusable("does not let this user change it")
  if (code === "53100") return unusable("cannot grow; free some disk space")
  if (/^(08|57P|25P03|E[A-Z_]+$|$)/.test(code))
    return new StoreDown({ message: `${location} does not answer (${why}); check that it is running, and try again` })
  if (code === "54000")
    return new OverStoreLimit({
      message: `a name or key is too long: PostgreSQL indexes about 2,500 bytes (${why})`,
    })
  return new StoreFailed({ message: `${location}: ${why}` })
}

type Kind = "read" | "write" | "writeShared"

export interface PostgresDriver {
  /** The server and database, without the password. */
  readonly location: string
  /** Lends one connection until the scope closes. Writers that wait for a lock must not use up the readers'. */
  readonly reserve: (purpose: "read" | "write") => Effect.Effect<SqlClient, SqlError, Scope.Scope>
}

/** Set in each transaction, since a connection pooler may give the next one another session. */
const SETTINGS = `set local search_path = ${POSTGRES_SCHEMA}; set local lock_timeout = '10s'; set local jit = off; set local random_page_cost = 1.1`

/** A writer that froze, or was cut off, must not keep its lock. */
const WRITING = `begin isolation level read committed; ${SETTINGS}; set local idle_in_transaction_session_timeout = '60s'`

const BEGIN: Record<Kind, string> = {
  read: `begin isolation level repeatable read read only; ${SETTINGS}`,
  write: `${WRITING}; ${LOCK_STORE}`,
  writeShared: `${WRITING}; ${SHARE_STORE}`,
}

/** Ends a shared write, to begin again. Two that each waited to widen their lock would wait for each other. */
const NEEDS_WHOLE_STORE = "this write needs the whole store"

/** A `Database` on a pool of connections, which any number of processes may share. */
export const postgresDatabase = (driver: PostgresDriver, migrations: ReadonlyArray<Migration>): Database => {
  const { location } = driver
  const asStore = classified((error) => postgresError(location, error))
  const enclosing = FiberRef.unsafeMake<{ readonly sql: SqlClient; readonly kind: Kind } | undefined>(undefined)

  const reserved = <A, E, R>(purpose: "read" | "write", use: (sql: SqlClient) => Effect.Effect<A, E, R>) =>
    Effect.scopedWith((scope) => Effect.flatMap(Scope.extend(driver.reserve(purpose), scope), use))

  const outermost = <A, E, R>(kind: Kind, body: Effect.Effect<A, E, R>) =>
    reserved(kind === "read" ? "read" : "write", (sql) =>
      bracketed(sql, [BEGIN[kind], "commit", "rollback"], Effect.locally(body, enclosing, { sql, kind })),
    )

  const transaction =
    (kind: Kind): Transaction =>
    (body) =>
      FiberRef.getWith(enclosing, (outer) => {
        if (outer === undefined) {
          return Effect.catchAllDefect(outermost(kind, body), (defect) =>
            defect === NEEDS_WHOLE_STORE ? outermost("write", body) : Effect.die(defect),
          )
        }
        if (kind === "write" && outer.kind === "writeShared") return Effect.die(NEEDS_WHOLE_STORE)
        return kind === "read"
          ? Effect.provideService(body, SqlClient, outer.sql)
          : bracketed(outer.sql, SAVEPOINT, body)
      }).pipe(asStore)

  const tables = Effect.flatMap(
    SqlClient,
    (sql) => sql<{ tablename: string }>`select tablename from pg_tables where schemaname = ${POSTGRES_SCHEMA}`,
  )

  const scrub = Effect.flatMap(transaction("read")(tables), (found) =>
    reserved("write", (sql) =>
      Effect.forEach(found, ({ tablename }) => sql`vacuum (full, analyze) ${sql(`${POSTGRES_SCHEMA}.${tablename}`)}`),
    ),
  ).pipe(asStore)

  return migrating(
    {
      location,
      locksParts: true,
      exists: Effect.succeed(true),
      read: transaction("read"),
      write: transaction("write"),
      writeShared: transaction("writeShared"),
      scrub,
    },
    migrations,
  )
}
