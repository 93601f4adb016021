import { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as Predicate from "effect/Predicate"
import * as Scope from "effect/Scope"
import {
  Lengthy,
  messageOf,
  OverStoreLimit,
  StoreBusy,
  StoreDown,
  type StoreError,
  StoreFailed,
  StoreUnusable,
} from "../contract/mod.ts"
import { inRealTime } from "../platform/mod.ts"
import type { Database, Transaction } from "./database.ts"
import { LOCK_STORE, SHARE_STORE } from "./locks.ts"
import { type Migration, POSTGRES_SCHEMA } from "./migrator.ts"
import { scrubPostgres } from "./postgres-scrub.ts"
import { DamagedRow } from "./rows.ts"
import type { StoreClient } from "./transactions.ts"
import { bracketed, classified, migrating, SAVEPOINT } from "./transactions.ts"

/** Names what PostgreSQL (by SQLSTATE) or the network reported, and the way out. */
const postgresError = (location: string, error: unknown): StoreError => {
  const cause = error instanceof SqlError ? error.cause : error
  if (cause instanceof DamagedRow) return cause.in(location, "load a backup with `orlop restore FILE`")
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  const why = messageOf(cause) || code
  const unusable = (what: string) => new StoreUnusable({ message: `${location} ${what} (${why})` })
  if (/^(55P03|40P01|40001|53300)$/.test(code) || why === "timeout exceeded when trying to connect") {
    return new StoreBusy({ message: `${location} is busy (${why}); nothing was changed, so try again` })
  }
  if (code === "57014")
    return new StoreDown({
      message: `${location} stopped a statement (${why}); nothing was changed, so try again, or raise statement_timeout in ORLOP_DATABASE_URL`,
    })
  // PgBouncer gives one code to all its refusals.
  if (
    /^(28|3D)/.test(code) ||
    /SSL|SASL|certificate|authentication failed|no such (user|database)|database ".*" does not exist|startup parameter/.test(
      why,
    )
  )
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

/** A statement that is interrupted is cancelled, and ends the connection. */
export interface PostgresConnection extends StoreClient {
  /** From now on, a server that says nothing for this long is taken to be down. */
  readonly giveUpAfter: (silenceMs: number) => void
}

export interface PostgresDriver {
  /** The server and database, without the password. */
  readonly location: string
  /** How long a write may spend in one statement, or between two, if the default will not do. */
  readonly stallMs?: number | undefined
  /** Lends one connection until the scope closes. Writers that wait for a lock must not use up the readers'. */
  readonly reserve: (purpose: "read" | "write") => Effect.Effect<PostgresConnection, SqlError, Scope.Scope>
}

const STALL_MS = 20_000
/** A read holds up no writer, and may have more to do. */
const READ_FACTOR = 3
const LENGTHY_MS = 3_600_000
const LOCK_MS = 10_000
/** Time for the server to act on a limit, and to say so. */
const MARGIN_MS = 5000

/** Set in each transaction, since a connection pooler may give the next one another session. */
const SETTINGS = `set local search_path = ${POSTGRES_SCHEMA}; set local jit = off; set local random_page_cost = 1.1`

/** A transaction that stalls, or whose process froze or was cut off, must not keep its locks. */
const limitsOf = (ms: number): string =>
  `set local statement_timeout = ${ms}; set local idle_in_transaction_session_timeout = ${ms}; set local lock_timeout = ${Math.min(LOCK_MS, Math.ceil(ms / 2))}`

const WRITING = `begin isolation level read committed; ${SETTINGS}`

const BEGIN: Record<Kind, (limits: string) => string> = {
  read: (limits) => `begin isolation level repeatable read read only; ${SETTINGS}; ${limits}`,
  write: (limits) => `${WRITING}; ${limits}; ${LOCK_STORE}`,
  writeShared: (limits) => `${WRITING}; ${limits}; ${SHARE_STORE}`,
}

/** After a fault that the body ignored, a bare `commit` would roll back and call that a success. The `select` fails. */
const COMMIT = "select 1; commit"

interface Enclosing extends PostgresConnection {
  readonly kind: Kind
  readonly limitMs: number
}

/** Ends a shared write, to begin again. Two that each waited to widen their lock would wait for each other. */
const NEEDS_WHOLE_STORE = "this write needs the whole store"

/** A `Database` on a pool of connections, which any number of processes may share. */
export const postgresDatabase = (driver: PostgresDriver, migrations: ReadonlyArray<Migration>): Database => {
  const { location } = driver
  const asStore = classified((error) => postgresError(location, error))
  const enclosing = FiberRef.unsafeMake<Enclosing | undefined>(undefined)
  const { stallMs = STALL_MS } = driver

  const limitFor = (kind: Kind) =>
    Effect.map(Lengthy, (isLengthy) =>
      Math.max(isLengthy ? LENGTHY_MS : 0, stallMs * (kind === "read" ? READ_FACTOR : 1)),
    )

  const reserved = <A, E, R>(
    kind: Kind,
    limitMs: number,
    use: (connection: PostgresConnection) => Effect.Effect<A, E, R>,
  ) =>
    Effect.scopedWith((scope) =>
      Effect.flatMap(Scope.extend(driver.reserve(kind === "read" ? "read" : "write"), scope), (connection) => {
        connection.giveUpAfter(limitMs + MARGIN_MS)
        return use(connection)
      }),
    )

  /** A writer waits longer than another may stall, so that the one's fault does not become the other's. */
  const whileBusy = <A, E, R>(mayRepeat: () => boolean, attempt: Effect.Effect<A, E, R>) => {
    const giveUpAt = performance.now() + stallMs + MARGIN_MS
    const again = (): Effect.Effect<A, Exclude<E, SqlError> | StoreError, R> =>
      Effect.catchAll(asStore(attempt), (error) =>
        error instanceof StoreBusy && mayRepeat() && performance.now() < giveUpAt
          ? Effect.flatMap(inRealTime(Effect.sleep("50 millis")), again)
          : Effect.fail(error),
      )
    return again()
  }

  const outermost = <A, E, R>(kind: Kind, body: Effect.Effect<A, E, R>) =>
    Effect.flatMap(limitFor(kind), (limitMs) => {
      let hasBegun = false
      const attempt = reserved(kind, limitMs, (connection) => {
        const work = Effect.flatMap(connection.control(BEGIN[kind](limitsOf(limitMs))), () => {
          hasBegun = true
          return Effect.locally(body, enclosing, { ...connection, kind, limitMs })
        })
        return bracketed(connection, [undefined, COMMIT, "rollback"], work)
      })
      // A shared write takes its project's lock in its body, which may run again.
      return whileBusy(() => kind === "writeShared" || (kind === "write" && !hasBegun), attempt)
    })

  /** On a server, a lengthy operation may run inside a transaction that was begun for any write. */
  const extend = (outer: Enclosing) =>
    Effect.flatMap(limitFor(outer.kind), (limitMs) => {
      if (limitMs <= outer.limitMs) return Effect.void
      outer.giveUpAfter(limitMs + MARGIN_MS)
      return outer.control(limitsOf(limitMs))
    })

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
          ? asStore(Effect.provideService(body, SqlClient, outer.sql))
          : asStore(Effect.zipRight(extend(outer), bracketed(outer, SAVEPOINT, body)))
      })

  const scrub = scrubPostgres({
    location,
    read: transaction("read"),
    write: transaction("write"),
    patienceMs: stallMs + MARGIN_MS,
    alone: (statement) => asStore(reserved("write", LENGTHY_MS, ({ sql }) => statement(sql))),
  })

  return migrating(
    {
      location,
      exists: Effect.succeed(true),
      read: transaction("read"),
      write: transaction("write"),
      writeShared: transaction("writeShared"),
      scrub,
    },
    migrations,
  )
}
