import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import { problemJson, Remote } from "../../contract/mod.ts"
import { chosenBackend, Machine, Settings, unlessRemote } from "../../project/mod.ts"
import { type Database, Store, StoreUnusable, storeMigrations } from "../../store/mod.ts"
import { nodeRemote } from "./remote.ts"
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

/** The store that the settings choose, or one at `database`, and the server that `hosted` sends operations to. */
export const layerChosenStore = (database?: string): Layer.Layer<Store | Remote, never, Machine | FileSystem | Path> =>
  Layer.scopedContext(
    Effect.gen(function* () {
      const backend = Either.map(yield* Effect.either(chosenBackend), ({ value }) => value)
      const file = (yield* Path).join((yield* Machine).home, "orlop.db")
      const store =
        Either.isLeft(backend) && database === undefined
          ? unusable(new StoreUnusable(problemJson(backend.left)))
          : yield* openSqlite(
              database ?? (Either.getOrUndefined(backend) === "memory" ? IN_MEMORY : file),
              storeMigrations,
            )
      const remote = yield* nodeRemote(Either.getOrUndefined(backend) === "hosted")
      return Context.add(Context.make(Store, unlessRemote(store)), Remote, remote)
    }).pipe(Effect.provide(Settings.layer)),
  )
