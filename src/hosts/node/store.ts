import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { problemJson } from "../../contract/mod.ts"
import { backendSetting, Machine, Settings } from "../../project/mod.ts"
import { type Database, Store, StoreUnusable, storeMigrations } from "../../store/mod.ts"
import { IN_MEMORY, openSqlite } from "./sqlite.ts"

/** Fails on use and not before, so that the commands that mend a setting still run. */
const unusable = (problem: StoreUnusable): Database => ({
  location: "none",
  read: () => problem,
  write: () => problem,
  pending: problem,
  migrate: problem,
  scrub: problem,
})

/** The store that the `backend` setting chooses. */
export const layerChosenStore: Layer.Layer<Store, never, Machine | FileSystem | Path> = Layer.scoped(
  Store,
  Effect.gen(function* () {
    const backend = yield* (yield* Settings).get(backendSetting)
    const file = (yield* Path).join((yield* Machine).home, "orlop.db")
    return yield* openSqlite(backend === "memory" ? IN_MEMORY : file, storeMigrations)
  }).pipe(
    Effect.catchAll((problem) => Effect.succeed(unusable(new StoreUnusable(problemJson(problem))))),
    Effect.provide(Settings.layer),
  ),
)
