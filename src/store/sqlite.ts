import { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as Predicate from "effect/Predicate"
import { diskFull, messageOf, notPermitted } from "../contract/mod.ts"
import { inOneStretch } from "../platform/mod.ts"
import type { Database, Transaction } from "./database.ts"
import { StoreBusy, StoreDamaged, type StoreError, StoreFailed, StoreUnusable } from "./errors.ts"
import type { Migration } from "./migrator.ts"
import { writeWhenFree } from "./sqlite-write.ts"
import { bracketed, classified, migrating, once, SAVEPOINT } from "./transactions.ts"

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
  readonly connect: Effect.Effect<SqlClient, StoreError>
}

/** A `Database` on one SQLite connection. */
export const sqliteDatabase = (driver: SqliteDriver, migrations: ReadonlyArray<Migration>): Database => {
  const { location, exists } = driver
  const connection = once(driver.connect)
  const turn = Effect.unsafeMakeSemaphore(1)
  const inTransaction = FiberRef.unsafeMake(false)
  const asStore = classified((error) => sqliteError(location, error, driver.remedy))

  const transaction =
    (kind: "read" | "write"): Transaction =>
    (body) =>
      FiberRef.getWith(inTransaction, (nested) =>
        Effect.flatMap(connection, (sql) => {
          if (nested && kind === "read") return asStore(Effect.provideService(body, SqlClient, sql))
          if (nested) return asStore(bracketed(sql, SAVEPOINT, body))
          const marked = Effect.locally(body, inTransaction, true)
          // Begun deferred, a read followed by a write fails at once when another process wrote in between.
          if (kind === "write") return asStore(writeWhenFree(sql, turn, marked))
          return asStore(turn.withPermits(1)(bracketed(sql, ["begin", "commit", "rollback"], marked)))
        }),
      )

  const scrub = Effect.flatMap(connection, (sql) =>
    Effect.gen(function* () {
      yield* sql`vacuum`
      const [checkpoint] = yield* sql<{ busy: number }>`pragma wal_checkpoint(truncate)`
      if (checkpoint?.busy === 1) {
        yield* new StoreBusy({
          message: `${location} is being read by another process, so its log still holds old data; try again`,
        })
      }
    }).pipe(asStore, inOneStretch, turn.withPermits(1)),
  )

  const write = transaction("write")
  return migrating({ location, exists, read: transaction("read"), write, writeShared: write, scrub }, migrations)
}

/** Shortens this connection's wait for its turn to write. */
export const waitAtMost = (ms: number): Effect.Effect<unknown, SqlError, SqlClient> =>
  Effect.flatMap(SqlClient, (sql) =>
    sql.onDialectOrElse({ sqlite: () => sql.unsafe(`pragma busy_timeout = ${ms}`), orElse: () => Effect.void }),
  )
