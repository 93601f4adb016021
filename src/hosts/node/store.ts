import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import type { Scope } from "effect/Scope"
import { command, Dispatcher, inProcess, NotPermitted, problemJson, StoreUnusable } from "../../contract/mod.ts"
import { fts5Index, postgresIndex, SearchIndex } from "../../graph/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { chosenBackend, databaseUrlSetting, layerOnServer, ownBackend, Projects, Settings } from "../../project/mod.ts"
import { type Database, type Ids, Store, storeMigrations, type Transaction, unusable } from "../../store/mod.ts"
import { isHomeReadOnly, loggedInServer, relayOut } from "./remote.ts"
import { IN_MEMORY, openSqlite } from "./sqlite.ts"

/** A home that cannot be written is most often one that an agent sees from its sandbox. */
const namingSandbox = (database: Database): Database => {
  const explained =
    (transaction: Transaction): Transaction =>
    (body) =>
      Effect.mapError(transaction(body), (error) =>
        error instanceof NotPermitted
          ? new NotPermitted({
              message: `${error.message}; if this is an agent's sandbox, it is a read-only one, or a person has to run setup and restart the agent`,
              hint: command`doctor`,
            })
          : error,
      )
  return { ...database, write: explained(database.write), writeShared: explained(database.writeShared) }
}

const sqliteAt = (path: string) =>
  Effect.map(openSqlite(path, storeMigrations, undefined, { isOnlyCopy: true }), (database) => ({
    database,
    index: fts5Index,
  }))

const postgres = Effect.gen(function* () {
  const url = yield* (yield* Settings).get(databaseUrlSetting)
  if (url === null) {
    return yield* new StoreUnusable({
      message: "the backend is postgres, but no database is named; set ORLOP_DATABASE_URL, or save it",
      hint: command`config set database_url postgres://USER:PASSWORD@HOST/NAME`,
    })
  }
  const { openPostgres } = yield* Effect.promise(() => import("./postgres.ts"))
  return { database: yield* openPostgres(url, storeMigrations), index: postgresIndex }
})

/** Several settings choose the store, and the file is read once for them all. */
const settingsOfNow = Effect.gen(function* () {
  const { path, file } = yield* Settings.fromFile
  return Settings.make((yield* Machine).env, path, yield* Effect.cached(file))
})

/** The store that the settings choose, or one at `path`, with its search index and its projects; or a server in their place. */
export const openChosenStore = (
  path?: string,
): Effect.Effect<Context.Context<Store | SearchIndex | Projects>, never, Machine | FileSystem | Path | Ids | Scope> =>
  Effect.gen(function* () {
    const file = (yield* Path).join((yield* Machine).home, "orlop.db")
    const chosen = Effect.flatMap(ownBackend, (name) =>
      name === "postgres" ? postgres : sqliteAt(name === "memory" ? IN_MEMORY : file),
    )
    const { database, index } = yield* Effect.catchAll(path === undefined ? chosen : sqliteAt(path), (problem) =>
      Effect.succeed({ database: unusable(new StoreUnusable(problemJson(problem))), index: fts5Index }),
    )
    const backend = Either.getOrUndefined(yield* Effect.either(chosenBackend))?.value
    const isShutOut = path === undefined && backend !== "memory" && isHomeReadOnly((yield* Machine).home)
    const store = Context.add(Context.make(SearchIndex, index), Store, isShutOut ? namingSandbox(database) : database)
    const projects = yield* Effect.provide(Projects.make, store)
    // Said outright, since this store may be opened where another's operations go to a server.
    const own = store.pipe(Context.add(Projects, projects), Context.add(Dispatcher, inProcess))
    const hosted = backend === "hosted" ? yield* loggedInServer : undefined
    const relay = isShutOut ? yield* relayOut : undefined
    const server = relay ? { url: hosted?.url, isRelay: true, send: relay } : hosted
    return server ? Context.merge(own, yield* Effect.provide(Layer.build(layerOnServer(server)), own)) : own
  }).pipe(Effect.provideServiceEffect(Settings, settingsOfNow))
