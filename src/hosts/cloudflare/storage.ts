import { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Runtime from "effect/Runtime"
import * as Scheduler from "effect/Scheduler"
import type { StoreError } from "../../contract/mod.ts"
import { messageOf, OverStoreLimit, StoreFailed, StoreUnusable } from "../../contract/mod.ts"
import { SearchIndex } from "../../graph/mod.ts"
import {
  classified,
  DamagedRow,
  type Database,
  MostParameters,
  migrating,
  Store,
  storeMigrations,
  type Transaction,
} from "../../store/mod.ts"
import type { Storage } from "../http/worker.ts"
import { builtInSqlite } from "../sql/mod.ts"

interface Cursor {
  toArray(): ReadonlyArray<unknown>
  raw(): Iterable<ReadonlyArray<unknown>>
}

/** What Orlop uses of an SQLite Durable Object's `ctx.storage`. */
export interface ObjectStorage {
  readonly sql: { exec(text: string, ...parameters: Array<unknown>): Cursor }
  transactionSync(body: () => void): void
}

const LOCATION = "a Durable Object"

const objectError = (error: unknown): StoreError => {
  const cause = error instanceof SqlError ? error.cause : error
  if (cause instanceof DamagedRow) return cause.in(LOCATION, "put the object back to an earlier time")
  const why = messageOf(cause)
  if (why.includes("SQLITE_FULL")) return new StoreUnusable({ message: `${LOCATION} can grow no further (${why})` })
  return why.includes("SQLITE_TOOBIG")
    ? new OverStoreLimit({ message: `${LOCATION} keeps at most 2 MB in one task, batch or answer; send less at once` })
    : new StoreFailed({ message: `${LOCATION}: ${why}` })
}

/** Runs an effect to its end without giving way. One that has to wait is stopped, so it cannot write later. */
const runWithoutWaiting = <A, E, R>(runtime: Runtime.Runtime<R>, effect: Effect.Effect<A, E, R>): Exit.Exit<A, E> => {
  const scheduler = new Scheduler.SyncScheduler()
  const fiber = Runtime.runFork(runtime)(Effect.interruptible(effect), { scheduler })
  scheduler.flush()
  const exit = fiber.unsafePoll()
  if (exit) return exit
  fiber.unsafeInterruptAsFork(fiber.id())
  scheduler.flush()
  return Exit.die(new Error("a transaction in a Durable Object had to wait, and was undone"))
}

/** An object refuses `begin`. Its own transactions nest, take a synchronous function, and are undone if that throws. */
const atomically = <A, E, R>(storage: ObjectStorage, body: Effect.Effect<A, E, R>): Effect.Effect<A, E | SqlError, R> =>
  Effect.flatMap(Effect.runtime<R>(), (runtime) => {
    let exit: Exit.Exit<A, E | SqlError> = Exit.die(new Error("the transaction did not run"))
    try {
      storage.transactionSync(() => {
        exit = runWithoutWaiting(runtime, body)
        if (Exit.isFailure(exit)) throw exit
      })
    } catch (cause) {
      if (cause !== exit) return Exit.fail(new SqlError({ cause }))
    }
    return exit
  })

const objectDatabase = (storage: ObjectStorage): Effect.Effect<Database> => {
  const rows =
    <Row>(read: (cursor: Cursor) => ReadonlyArray<Row>) =>
    (text: string, parameters: ReadonlyArray<unknown>) =>
      Effect.try({ try: () => read(storage.sql.exec(text, ...parameters)), catch: (cause) => new SqlError({ cause }) })
  const client = builtInSqlite(
    rows((cursor) => cursor.toArray()),
    rows((cursor) => Array.from(cursor.raw())),
  )
  return Effect.map(client, ({ sql }) => {
    const transaction: Transaction = (body) =>
      classified(objectError)(
        atomically(
          storage,
          body.pipe(Effect.provideService(SqlClient, sql), Effect.provideService(MostParameters, 100)),
        ),
      )
    return migrating(
      {
        location: LOCATION,
        exists: Effect.succeed(true),
        read: transaction,
        write: transaction,
        writeShared: transaction,
        // An object refuses `vacuum`: its files are the platform's affair.
        scrub: Effect.void,
      },
      storeMigrations,
    )
  })
}

/** The store in one Durable Object. */
export const layerDurableObject = (storage: ObjectStorage): Layer.Layer<Storage> =>
  Layer.merge(Layer.effect(Store, objectDatabase(storage)), SearchIndex.layerFts5)
