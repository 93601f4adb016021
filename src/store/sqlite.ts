import { SqlClient, TransactionConnection } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import * as Predicate from "effect/Predicate"
import { messageOf } from "../contract/mod.ts"
import type { Database, Transaction } from "./database.ts"
import { StoreBusy, type StoreError, StoreFailed, StoreUnusable } from "./errors.ts"
import { applyMigrations, type Migration, pendingMigrations } from "./migrator.ts"

/** Names what SQLite or the file system reported, and the way out. */
export const sqliteError = (location: string, error: unknown): StoreError => {
  const cause = error instanceof SqlError ? error.cause : error
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  const unusable = (why: string) => new StoreUnusable({ message: `${location} ${why} (${messageOf(cause)})` })
  if (/BUSY|LOCKED|PROTOCOL/.test(code)) {
    return new StoreBusy({ message: `${location} is locked by another process; nothing was changed, so try again` })
  }
  if (/CORRUPT|NOTADB/.test(code))
    return unusable("is damaged; restore it from a backup, or move it away to start anew")
  if (/FULL|ENOSPC|EDQUOT/.test(code)) return unusable("cannot grow; free some disk space")
  if (/READONLY|CANTOPEN|PERM|EACCES|EROFS|ENOTDIR|EEXIST/.test(code)) {
    return unusable("cannot be written; check that ORLOP_HOME is a folder that you may write to")
  }
  return new StoreFailed({ message: `${location}: ${messageOf(cause)}` })
}

export interface SqliteDriver {
  readonly location: string
  readonly exists: Effect.Effect<boolean>
  /** Opens the one connection. Called again only after it failed. */
  readonly connect: Effect.Effect<SqlClient, StoreError>
}

/** Keeps the first success and retries after a failure, which `Effect.cached` would remember for good. */
const once = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const gate = Effect.unsafeMakeSemaphore(1)
  let done: Effect.Effect<A> | undefined
  const attempt = Effect.tap(effect, (value) => {
    done = Effect.succeed(value)
  })
  return Effect.suspend(() => done ?? gate.withPermits(1)(Effect.suspend(() => done ?? attempt)))
}

const isNotSqlError = <E>(error: E): error is Exclude<E, SqlError> => !(error instanceof SqlError)

/**
 * A `Database` on one SQLite connection. `sql.withTransaction` will not do: it begins deferred, so a read followed
 * by a write fails at once when another process wrote in between, and it turns a failed commit into a defect.
 */
export const sqliteDatabase = (driver: SqliteDriver, migrations: ReadonlyArray<Migration>): Database => {
  const { location } = driver
  const connection = once(driver.connect)
  const turn = Effect.unsafeMakeSemaphore(1)
  const inTransaction = FiberRef.unsafeMake(false)

  const classified = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.mapErrorCause(
      effect,
      Cause.map((error) => (isNotSqlError(error) ? error : sqliteError(location, error))),
    )

  const transaction =
    (client: Effect.Effect<SqlClient, StoreError>, begin: string): Transaction =>
    (body) =>
      Effect.flatMap(Effect.zip(client, FiberRef.get(inTransaction)), ([sql, nested]) => {
        const [open, commit, ...undo] = nested
          ? ["savepoint nested", "release nested", "rollback to nested", "release nested"]
          : [begin, "commit", "rollback"]
        // SQLite has already rolled back after some faults, and then refuses to do so again.
        const rollback = Effect.ignore(Effect.forEach(undo, (statement) => sql.unsafe(statement)))
        const atomic = Effect.uninterruptibleMask((restore) =>
          restore(Effect.provideService(body, SqlClient, sql)).pipe(
            Effect.locally(inTransaction, true),
            Effect.tap(() => sql.unsafe(commit)),
            Effect.onExit((exit) => (Exit.isSuccess(exit) ? Effect.void : rollback)),
            (guarded) => Effect.zipRight(sql.unsafe(open), guarded),
          ),
        )
        return classified(nested ? atomic : turn.withPermits(1)(atomic)).pipe(
          Effect.withTracerEnabled(false),
          // An embedding app's own transaction would otherwise capture these statements.
          Effect.locallyWith(FiberRef.currentContext, Context.omit(TransactionConnection)),
        )
      })

  const pending = transaction(connection, "begin")(pendingMigrations(migrations))
  const migrate = Effect.flatMap(pending, (waiting) =>
    waiting.length === 0 ? Effect.succeed([]) : transaction(connection, "begin immediate")(applyMigrations(migrations)),
  )
  const migrated = once(Effect.zipRight(migrate, connection))

  const scrub = Effect.flatMap(migrated, (sql) =>
    Effect.gen(function* () {
      yield* sql`vacuum`
      const [checkpoint] = yield* sql<{ busy: number }>`pragma wal_checkpoint(truncate)`
      if (checkpoint?.busy === 1) {
        yield* new StoreBusy({
          message: `${location} is being read by another process, so its log still holds old data; try again`,
        })
      }
    }).pipe(classified, turn.withPermits(1)),
  )

  return {
    location,
    read: transaction(migrated, "begin"),
    write: transaction(migrated, "begin immediate"),
    pending: Effect.if(driver.exists, { onTrue: () => pending, onFalse: () => Effect.succeed(migrations) }).pipe(
      Effect.map((waiting) => waiting.map(({ name }) => name)),
    ),
    migrate,
    scrub,
  }
}
