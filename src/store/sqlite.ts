import { SafeIntegers, SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as Predicate from "effect/Predicate"
import {
  diskFull,
  messageOf,
  notPermitted,
  StoreBusy,
  StoreDamaged,
  type StoreError,
  StoreFailed,
  StoreUnusable,
} from "../contract/mod.ts"
import { inOneStretch, inRealTime } from "../platform/mod.ts"
import type { Database, Transaction } from "./database.ts"
import type { Migration } from "./migrator.ts"
import { DamagedRow } from "./rows.ts"
import { bracketed, classified, migrating, once, SAVEPOINT, type StoreClient } from "./transactions.ts"

export const BUSY_TIMEOUT_MS = 10_000

/** For each connection to a file. */
export const SQLITE_PRAGMAS: ReadonlyArray<string> = [
  `busy_timeout = ${BUSY_TIMEOUT_MS}`,
  "journal_mode = wal",
  "synchronous = full",
  "foreign_keys = on",
]

export const RESTORE = "move it away, then load a backup with `orlop restore FILE`, or start anew"

/** Names what SQLite or the file system reported, and the way out. `remedy` is for a file that is damaged. */
export const sqliteError = (location: string, error: unknown, remedy = RESTORE): StoreError => {
  const cause = error instanceof SqlError ? error.cause : error
  if (cause instanceof DamagedRow) return cause.in(location, remedy)
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  const unusable = (why: string) => new StoreUnusable({ message: `${location} ${why} (${messageOf(cause)})` })
  if (messageOf(cause).includes("better_sqlite3.node")) {
    return new StoreUnusable({
      message:
        "SQLite's addon is missing, or was built for another version of Node; install Orlop again, which keeps your data",
    })
  }
  if (/BUSY|LOCKED|PROTOCOL/.test(code)) {
    return new StoreBusy({ message: `${location} is locked by another process; nothing was changed, so try again` })
  }
  if (/CORRUPT|NOTADB/.test(code)) return new StoreDamaged({ message: `${location} is damaged; ${remedy}` })
  if (/FULL|SHMSIZE|ENOSPC|EDQUOT/.test(code)) return diskFull(`cannot write ${location}`)
  if (/READONLY|CANTOPEN|PERM|EACCES|EROFS|ENOENT/.test(code)) return notPermitted(`cannot write ${location}`)
  if (/ENOTDIR|EEXIST/.test(code)) return unusable("cannot be made; check that ORLOP_HOME is a folder")
  // SQLite reports a quota, or a limit on the size of files, as it does a failing disk.
  if (/IOERR_(WRITE|FSYNC|TRUNCATE)/.test(code))
    return unusable("cannot be written; check your disk quota, any limit on file size, and the disk itself")
  return new StoreFailed({ message: `${location}: ${messageOf(cause)}` })
}

export interface SqliteDriver {
  readonly location: string
  /** What to do if the file is damaged, where that is not to restore a backup. */
  readonly remedy?: string | undefined
  readonly exists: Effect.Effect<boolean>
  /** Opens the one connection. Called again only after it failed. */
  readonly connect: Effect.Effect<StoreClient, StoreError>
}

/** Shortens a transaction's wait for another process's lock, in milliseconds. */
export class LockPatience extends Context.Reference<LockPatience>()("orlop/LockPatience", {
  defaultValue: (): number => Number.POSITIVE_INFINITY,
}) {}

const LONGEST_PAUSE_MS = 20

/**
 * Each takes its lock at once, so that a body never meets a busy database. A write that began deferred would fail
 * if another process wrote between its first read and its first change.
 */
const BEGIN = { read: ["begin", "pragma schema_version"], write: ["begin immediate"] }

/** A `Database` on one SQLite connection. */
export const sqliteDatabase = (driver: SqliteDriver, migrations: ReadonlyArray<Migration>): Database => {
  const { location, exists } = driver
  const asStore = classified((error) => sqliteError(location, error, driver.remedy))
  const turn = Effect.unsafeMakeSemaphore(1)
  const inTransaction = FiberRef.unsafeMake(false)

  // SQLite's own wait for a lock would block the process, with its signals and other requests. `outermost` waits instead.
  const connection = once(
    Effect.gen(function* () {
      const client = yield* driver.connect
      const [busy] = yield* client.control("pragma busy_timeout")
      yield* client.control("pragma busy_timeout = 0")
      return { ...client, patienceMs: Number(busy?.timeout) }
    }).pipe(asStore),
  )

  /** It holds the connection's turn only while it tries to begin, so that reads go on while a write waits. */
  const outermost = Effect.fnUntraced(function* <A, E, R>(kind: keyof typeof BEGIN, body: Effect.Effect<A, E, R>) {
    const client = yield* connection
    let hasBegun = false
    const work = Effect.flatMap(Effect.forEach(BEGIN[kind], client.control), () => {
      hasBegun = true
      // An embedding app may have asked its own client for integers as `bigint`.
      return Effect.locally(Effect.provideService(body, SafeIntegers, false), inTransaction, true)
    })
    const attempt = Effect.either(
      turn.withPermits(1)(asStore(bracketed(client, [undefined, "commit", "rollback"], work))),
    )
    let giveUpAt: number | undefined
    for (let tries = 1; ; tries++) {
      const outcome = yield* attempt
      if (outcome._tag === "Right" || hasBegun || !(outcome.left instanceof StoreBusy)) return yield* outcome
      giveUpAt ??= performance.now() + Math.min(client.patienceMs, yield* LockPatience)
      if (performance.now() >= giveUpAt) return yield* outcome
      if (tries === 1) yield* Effect.logDebug("waiting for another process to finish its write")
      yield* inRealTime(Effect.sleep(Math.min(tries, LONGEST_PAUSE_MS)))
    }
  })

  const transaction =
    (kind: keyof typeof BEGIN): Transaction =>
    (body) =>
      FiberRef.getWith(inTransaction, (isNested) =>
        isNested
          ? Effect.flatMap(connection, (client) =>
              asStore(
                kind === "read"
                  ? Effect.provideService(body, SqlClient, client.sql)
                  : bracketed(client, SAVEPOINT, body),
              ),
            )
          : outermost(kind, body),
      )

  const scrub = Effect.flatMap(connection, ({ sql, control, patienceMs }) =>
    Effect.gen(function* () {
      yield* control(`pragma busy_timeout = ${patienceMs}`)
      yield* sql`vacuum`
      const [checkpoint] = yield* sql<{ busy: number }>`pragma wal_checkpoint(truncate)`
      if (Number(checkpoint?.busy) === 1) {
        yield* new StoreBusy({
          message: `${location} is being read by another process, so its log still holds old data; try again`,
        })
      }
    }).pipe(
      Effect.ensuring(Effect.ignore(control("pragma busy_timeout = 0"))),
      asStore,
      inOneStretch,
      turn.withPermits(1),
    ),
  )

  const write = transaction("write")
  return migrating({ location, exists, read: transaction("read"), write, writeShared: write, scrub }, migrations)
}
