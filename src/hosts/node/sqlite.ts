import { existsSync, statSync } from "node:fs"
import { pathToFileURL } from "node:url"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { isUnwritable, StoreBusy, type StoreError } from "../../contract/mod.ts"
import type { StoreClient } from "../../store/mod.ts"
import {
  BUSY_TIMEOUT_MS,
  type Database,
  type LocalDatabases,
  type Migration,
  SQLITE_PRAGMAS,
  sqliteDatabase,
  sqliteError,
  type Transaction,
} from "../../store/mod.ts"
import { createPrivately, unlessEmptied } from "../files/mod.ts"
import { openClient } from "./sqlite-client.ts"

export const IN_MEMORY = ":memory:"
const RETRY_MS = 20

type Connecting = Effect.Effect<StoreClient, StoreError, Scope.Scope>

const classified =
  (path: string, remedy?: string) =>
  <A, R>(effect: Effect.Effect<A, unknown, R>): Effect.Effect<A, StoreError, R> =>
    Effect.catchAllCause(effect, (cause) => Effect.fail(sqliteError(path, Cause.squash(cause), remedy)))

const connect = (path: string): Connecting =>
  Effect.suspend(() => {
    if (path !== IN_MEMORY) createPrivately(path)
    return openClient(path)
  }).pipe(classified(path))

/**
 * Even to read, SQLite writes an index beside the file. Where it cannot, the file is read as one that never changes,
 * which is sound if its log is empty and it is still the same afterwards. Otherwise the reader gets `problem`.
 */
const whileFrozen = Effect.fnUntraced(function* <A, E, R>(
  path: string,
  problem: StoreError,
  use: (connection: Connecting) => Effect.Effect<A, E, R>,
): Effect.fn.Return<A, E | StoreError, Exclude<R, Scope.Scope>> {
  const look = Effect.try({
    try: () => [path, `${path}-wal`].map((file) => statSync(file, { throwIfNoEntry: false })),
    catch: () => problem,
  })
  const [file, log] = yield* look
  if (log?.size) return yield* problem
  const frozen = file?.size ? openClient(`${pathToFileURL(path)}?immutable=1`, true) : openClient(IN_MEMORY)
  const outcome = yield* Effect.exit(Effect.scoped(use(classified(path)(frozen))))
  if ((yield* look)[0]?.mtimeMs === file?.mtimeMs) return yield* outcome
  return yield* new StoreBusy({ message: `${path} changed while it was being read; try again` })
})

/** A pause on the real clock: another process is being waited for, whatever clock the program runs on. */
const pause = Effect.promise(() => new Promise((resolve) => setTimeout(resolve, RETRY_MS)))

const configure = (path: string, client: StoreClient, remedy?: string): Effect.Effect<void, StoreError> =>
  Effect.suspend(() => {
    const deadline = process.uptime() + BUSY_TIMEOUT_MS / 1000
    // Processes that race to switch a new file to WAL are refused at once, without the busy timeout.
    return Effect.forEach(SQLITE_PRAGMAS, (pragma) => client.control(`pragma ${pragma}`), {
      discard: true,
    }).pipe(
      classified(path, remedy),
      Effect.retry({ while: ({ _tag }) => Effect.as(pause, _tag === "store_busy" && process.uptime() < deadline) }),
    )
  })

/** `isOnlyCopy` is for a database that nothing could fill again, and that must not begin anew unnoticed. */
export const openSqlite = Effect.fnUntraced(function* (
  path: string,
  migrations: ReadonlyArray<Migration>,
  remedy?: string,
  { isOnlyCopy = false } = {},
): Effect.fn.Return<Database, never, Scope.Scope> {
  const exists = Effect.sync(() => path === IN_MEMORY || existsSync(path))
  const databaseOn = (connection: Connecting) =>
    Effect.map(Effect.scope, (scope) => {
      // A server tries again at every request, so an attempt that fails closes what it opened.
      const connect = Effect.flatMap(Scope.fork(scope, ExecutionStrategy.sequential), (own) =>
        Effect.onError(Scope.extend(connection, own), () => Scope.close(own, Exit.void)),
      )
      return sqliteDatabase({ location: path, remedy, exists, connect }, migrations)
    })
  const plain = Effect.tap(connect(path), (client) => configure(path, client, remedy))
  const connection = isOnlyCopy && path !== IN_MEMORY ? unlessEmptied(path, plain) : plain
  const database = yield* databaseOn(Effect.zipRight(Effect.logDebug(`opening ${path}`), connection))
  const readFrozen =
    (problem: StoreError): Transaction =>
    (body) =>
      whileFrozen(path, problem, (connection) =>
        Effect.flatMap(databaseOn(connection), ({ migrate, read }) =>
          // One that must first be migrated cannot be read, for the reason that it could not be opened.
          Effect.zipRight(
            Effect.mapError(migrate, (error) => (isUnwritable(error) ? problem : error)),
            read(body),
          ),
        ),
      )
  let isOpen = false
  const read: Transaction = (body) =>
    Effect.suspend(() => (isOpen ? Effect.void : database.read(Effect.void))).pipe(
      Effect.matchEffect({
        onSuccess: () => {
          isOpen = true
          return database.read(body)
        },
        onFailure: (problem) => (isUnwritable(problem) ? readFrozen(problem)(body) : Effect.fail(problem)),
      }),
    )
  const pending = Effect.catchIf(database.pending, isUnwritable, (problem) =>
    whileFrozen(path, problem, (connection) => Effect.flatMap(databaseOn(connection), (frozen) => frozen.pending)),
  )
  return { ...database, read, pending }
})

/** SQLite's own file lock, which the system drops when its holder dies. */
const lock = (path: string): Effect.Effect<void, StoreError, Scope.Scope> =>
  Effect.flatMap(connect(path), (client) =>
    Effect.forEach(
      ["pragma busy_timeout = 0", "pragma journal_mode = memory", "begin immediate"],
      (statement) => client.control(statement),
      { discard: true },
    ).pipe(classified(path, "it is only a lock, so delete it")),
  )

const snapshot = (path: string, copy: string): Effect.Effect<void, StoreError> => {
  const copyFrom = (connection: Connecting) =>
    Effect.flatMap(connection, ({ sql }) =>
      Effect.mapError(sql`vacuum into ${copy}`, (error) => {
        const problem = sqliteError(path, error)
        return problem._tag === "disk_full" ? sqliteError(copy, error) : problem
      }),
    )
  return Effect.catchIf(Effect.scoped(copyFrom(connect(path))), isUnwritable, (problem) =>
    existsSync(copy) ? Effect.fail(problem) : whileFrozen(path, problem, copyFrom),
  )
}

export const localDatabases: LocalDatabases["Type"] = { open: openSqlite, snapshot, lock }
