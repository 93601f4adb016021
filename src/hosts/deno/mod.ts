// Tasks and memory on Deno, in one SQLite file. It needs no native addon.

import { existsSync } from "node:fs"
import { DatabaseSync, type StatementSync } from "node:sqlite"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Scope from "effect/Scope"
import { messageOf, type StoreError } from "../../contract/mod.ts"
import { SearchIndex } from "../../graph/mod.ts"
import type { StoreClient } from "../../store/mod.ts"
import { SQLITE_PRAGMAS, Store, sqliteDatabase, sqliteError, storeMigrations } from "../../store/mod.ts"
import { createPrivately, unlessEmptied } from "../files/mod.ts"
import type { Storage } from "../http/worker.ts"
import { builtInSqlite } from "../sql/mod.ts"

/** `node:sqlite` gives SQLite's result codes as numbers, and `sqliteError` knows them by name. */
const RESULT_CODES: Readonly<Record<number, string>> = {
  5: "BUSY",
  6: "LOCKED",
  8: "READONLY",
  11: "CORRUPT",
  13: "FULL",
  14: "CANTOPEN",
  26: "NOTADB",
}

/** Erasing for good rewrites the file through a second database, which Deno allows only outside its sandbox. */
const explained = (message: string): string =>
  message.includes("too many attached databases")
    ? "the rows are deleted, but to erase their bytes Deno needs --allow-all"
    : message

const named = (error: unknown): unknown =>
  Predicate.hasProperty(error, "errcode")
    ? Object.assign(new Error(explained(messageOf(error))), { code: RESULT_CODES[Number(error.errcode) & 0xff] })
    : error

const open = (path: string): DatabaseSync => {
  createPrivately(path)
  const database = new DatabaseSync(path)
  for (const pragma of SQLITE_PRAGMAS) database.exec(`pragma ${pragma}`)
  return database
}

const MOST_PREPARED = 500

const clientOn = (database: DatabaseSync): Effect.Effect<StoreClient> => {
  const prepared = new Map<string, StatementSync>()
  const records = (text: string, parameters: ReadonlyArray<unknown>) =>
    Effect.try({
      try: () => {
        if (prepared.size > MOST_PREPARED) prepared.clear()
        const statement = prepared.get(text) ?? database.prepare(text)
        prepared.set(text, statement)
        return statement.all(...parameters)
      },
      catch: (error) => new SqlError({ cause: named(error) }),
    })
  return builtInSqlite(records, (...given) => Effect.map(records(...given), (rows) => rows.map(Object.values)))
}

const connect = (path: string): Effect.Effect<StoreClient, StoreError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.try({ try: () => open(path), catch: (error) => sqliteError(path, named(error)) }),
    (database) => Effect.sync(() => database.close()),
  ).pipe(Effect.flatMap(clientOn))

/** The store at `path`, in the format of the command line's own `orlop.db`. */
export const layerSqlite = (path: string): Layer.Layer<Storage> =>
  Layer.scoped(
    Store,
    Effect.map(Effect.scope, (scope) =>
      sqliteDatabase(
        {
          location: path,
          exists: Effect.sync(() => existsSync(path)),
          connect: Scope.extend(unlessEmptied(path, connect(path)), scope),
        },
        storeMigrations,
      ),
    ),
  ).pipe(Layer.merge(SearchIndex.layerFts5))
