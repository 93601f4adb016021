import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Send, StoreError } from "../contract/mod.ts"
import type { Migration } from "./migrator.ts"

/**
 * Runs a body atomically. It is the only source of `SqlClient`, so SQL outside a transaction does not compile.
 * A body is SQL and pure code only, with at most 100 bound parameters a statement. Transactions nest.
 */
export type Transaction = <A, E, R>(
  body: Effect.Effect<A, E, R>,
) => Effect.Effect<A, Exclude<E, SqlError> | StoreError, Exclude<R, SqlClient>>

/** A database that opens, and migrates itself, on first use. */
export interface Database {
  readonly location: string
  /** Sees one snapshot, and never waits for a writer. */
  readonly read: Transaction
  /** Takes the write lock first, so what the body reads still holds when it commits. */
  readonly write: Transaction
  /**
   * Shuts out `write`, but may run beside others of its kind: the body calls `lockPart` on what it will change.
   * If the body comes to a `write`, it may be undone and run again as one.
   */
  readonly writeShared: Transaction
  /** Names of the migrations not yet applied. Changes nothing. */
  readonly pending: Effect.Effect<ReadonlyArray<string>, StoreError>
  /** Applies the pending migrations and names them. */
  readonly migrate: Effect.Effect<ReadonlyArray<string>, StoreError>
  /** Rewrites the database so that deleted rows are gone from its bytes. Not for use inside a transaction. */
  readonly scrub: Effect.Effect<void, StoreError>
}

/** Fails on use and not before, so that the commands that need no database still run. */
export const unusable = (failure: Effect.Effect<never, StoreError>): Database => ({
  location: "none",
  read: () => failure,
  write: () => failure,
  writeShared: () => failure,
  pending: failure,
  migrate: failure,
  scrub: failure,
})

/** An Orlop server, or the relay that leads out of an agent's sandbox. */
export interface Server {
  /** Absent without a login. */
  readonly url: string | undefined
  readonly isRelay?: boolean
  readonly send: Send
}

/** The database of projects, tasks and memory. */
export class Store extends Context.Tag("orlop/Store")<
  Store,
  Database & {
    /** Where a server has the data, so that transactions fail: that server, and the services that it stands in for. */
    readonly server?: Server & { readonly replaced: Context.Context<never> }
  }
>() {}

/** Databases and locks that are files on this machine. */
export class LocalDatabases extends Context.Tag("orlop/LocalDatabases")<
  LocalDatabases,
  {
    /** `remedy` says what to do if the file is damaged, where that is not to restore a backup. */
    readonly open: (
      path: string,
      migrations: ReadonlyArray<Migration>,
      remedy?: string,
    ) => Effect.Effect<Database, never, Scope.Scope>
    /** Writes a database, as it is at one moment, to a new file. */
    readonly snapshot: (path: string, copy: string) => Effect.Effect<void, StoreError>
    /** Holds a lock across processes until the scope closes or the process dies. Fails at once if it is held. */
    readonly lock: (path: string) => Effect.Effect<void, StoreError, Scope.Scope>
  }
>() {}
