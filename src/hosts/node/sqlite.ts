import { closeSync, existsSync, mkdirSync, openSync } from "node:fs"
import { dirname } from "node:path"
import type { SqlClient } from "@effect/sql/SqlClient"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import {
  BUSY_TIMEOUT_MS,
  type Database,
  LocalDatabases,
  type Migration,
  SQLITE_PRAGMAS,
  type StoreError,
  sqliteDatabase,
  sqliteError,
} from "../../store/mod.ts"
import { openClient } from "./sqlite-driver.ts"

export const IN_MEMORY = ":memory:"
const RETRY_MS = 20

const classify = (path: string) => (cause: Cause.Cause<unknown>) => Effect.fail(sqliteError(path, Cause.squash(cause)))

const connect = (path: string): Effect.Effect<SqlClient, StoreError, Scope.Scope> =>
  Effect.suspend(() => {
    // Created here so that it is private from its first moment; SQLite gives its log the same mode.
    if (path !== IN_MEMORY && !existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      closeSync(openSync(path, "a", 0o600))
    }
    return openClient(path)
  }).pipe(Effect.catchAllCause(classify(path)))

/** A pause on the real clock: another process is being waited for, whatever clock the program runs on. */
const pause = Effect.promise(() => new Promise((resolve) => setTimeout(resolve, RETRY_MS)))

const configure = (path: string, sql: SqlClient): Effect.Effect<void, StoreError> =>
  Effect.suspend(() => {
    const deadline = Date.now() + BUSY_TIMEOUT_MS
    // Processes that race to switch a new file to WAL are refused at once, without the busy timeout.
    return Effect.forEach(SQLITE_PRAGMAS, (pragma) => sql.unsafe(`pragma ${pragma}`).unprepared, {
      discard: true,
    }).pipe(
      Effect.catchAllCause(classify(path)),
      Effect.retry({ while: ({ _tag }) => Effect.as(pause, _tag === "store_busy" && Date.now() < deadline) }),
    )
  })

export const openSqlite = (
  path: string,
  migrations: ReadonlyArray<Migration>,
): Effect.Effect<Database, never, Scope.Scope> =>
  Effect.map(Effect.scope, (scope) =>
    sqliteDatabase(
      {
        location: path,
        exists: Effect.sync(() => path === IN_MEMORY || existsSync(path)),
        connect: Effect.logDebug(`opening ${path}`).pipe(
          Effect.zipRight(connect(path)),
          Effect.tap((sql) => configure(path, sql)),
          Scope.extend(scope),
        ),
      },
      migrations,
    ),
  )

/** SQLite's own file lock, which the system drops when its holder dies. */
const lock = (path: string): Effect.Effect<void, StoreError, Scope.Scope> =>
  Effect.flatMap(connect(path), (sql) =>
    Effect.forEach(
      ["pragma busy_timeout = 0", "pragma journal_mode = memory", "begin immediate"],
      (statement) => sql.unsafe(statement),
      {
        discard: true,
      },
    ).pipe(Effect.catchAllCause(classify(path))),
  )

const snapshot = (path: string, copy: string): Effect.Effect<void, StoreError> =>
  Effect.scoped(Effect.flatMap(connect(path), (sql) => Effect.catchAllCause(sql`vacuum into ${copy}`, classify(path))))

export const layerLocalDatabases: Layer.Layer<LocalDatabases> = Layer.succeed(LocalDatabases, {
  open: openSqlite,
  snapshot,
  lock,
})
