// What the databases have in common: how a transaction ends, how its faults are named, and migrating on first use.

import { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { Lengthy, type StoreError } from "../contract/mod.ts"
import type { Database, Transaction } from "./database.ts"
import { applyMigrations, type Migration, pendingMigrations } from "./migrator.ts"

/** One connection to a database. */
export interface StoreClient {
  readonly sql: SqlClient
  /**
   * Runs a pragma, a `begin` or the like straight on the connection. These are half of a short command's statements, and
   * the client's span, scope and cache for each would cost more than the command's own work.
   */
  readonly control: (statement: string) => Effect.Effect<ReadonlyArray<Readonly<Record<string, unknown>>>, SqlError>
}

/** Keeps the first success and retries after a failure, which `Effect.cached` would remember for good. */
export const once = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const gate = Effect.unsafeMakeSemaphore(1)
  let done: Effect.Effect<A> | undefined
  const attempt = Effect.tap(effect, (value) => {
    done = Effect.succeed(value)
  })
  return Effect.suspend(() => done ?? gate.withPermits(1)(Effect.suspend(() => done ?? attempt)))
}

const isNotSqlError = <E>(error: E): error is Exclude<E, SqlError> => !(error instanceof SqlError)

export const classified =
  (classify: (error: unknown) => StoreError) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, Exclude<E, SqlError> | StoreError, R> =>
    Effect.mapErrorCause(
      effect,
      Cause.map((error) => (isNotSqlError(error) ? error : classify(error))),
    )

/** With no `open`, the body begins the transaction, and can be interrupted while it waits to. */
export type Bracket = readonly [open: string | undefined, commit: string, ...undo: ReadonlyArray<string>]

export const SAVEPOINT: Bracket = ["savepoint nested", "release nested", "rollback to nested", "release nested"]

/**
 * Runs a body between two statements. `sql.withTransaction` will not do: it has one way to begin, for reads and
 * writes alike, and it turns a failed commit into a defect.
 */
export const bracketed = <A, E, R>(
  { sql, control }: StoreClient,
  [open, commit, ...undo]: Bracket,
  body: Effect.Effect<A, E, R>,
): Effect.Effect<A, E | SqlError, Exclude<R, SqlClient>> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.flatMap(open === undefined ? Effect.void : control(open), () =>
      restore(Effect.provideService(body, SqlClient, sql)).pipe(
        Effect.flatMap((result) => Effect.as(control(commit), result)),
        // A database has already rolled back after some faults, and then refuses to do so again.
        Effect.tapErrorCause(() => Effect.forEach(undo, (statement) => Effect.ignore(control(statement)))),
      ),
    ),
  )

/** A database that may not have its tables yet. */
export interface BareDatabase extends Omit<Database, "pending" | "migrate"> {
  /** Whether there is anything to open, where opening would create it. */
  readonly exists: Effect.Effect<boolean>
}

const lengthily = Effect.provideService(Lengthy, true)

export const migrating = (bare: BareDatabase, migrations: ReadonlyArray<Migration>): Database => {
  const pending = bare.read(pendingMigrations(migrations))
  const migrate = Effect.flatMap(pending, (waiting) =>
    waiting.length === 0 ? Effect.succeed([]) : lengthily(bare.write(applyMigrations(migrations))),
  )
  const migrated = once(migrate)
  const afterMigrating =
    (transaction: Transaction): Transaction =>
    (body) =>
      Effect.zipRight(migrated, transaction(body))
  return {
    location: bare.location,
    read: afterMigrating(bare.read),
    write: afterMigrating(bare.write),
    writeShared: afterMigrating(bare.writeShared),
    scrub: Effect.zipRight(migrated, bare.scrub),
    pending: Effect.if(bare.exists, { onTrue: () => pending, onFalse: () => Effect.succeed(migrations) }).pipe(
      Effect.map((waiting) => waiting.map(({ name }) => name)),
    ),
    migrate,
  }
}
