import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Layer from "effect/Layer"
import type { Feedback } from "../../contract/mod.ts"
import { SearchIndex } from "../../graph/mod.ts"
import { Redactor } from "../../model/mod.ts"
import { type Caller, Machine, Projects, type Settings } from "../../project/mod.ts"
import { Ids, type LocalDatabases, Store, storeMigrations } from "../../store/mod.ts"
import { layerLocalDatabases, openSqlite } from "./sqlite.ts"
import { layerChosenStore } from "./store.ts"

/** What stays the same from one call to the next. */
export type Platform = Machine | FileSystem | Path | Ids | Store | SearchIndex | LocalDatabases | Projects | Redactor

/** What every command may use. A group of commands adds its own services on top. */
export type Core = Platform | Caller | Settings | Feedback

export const layerPlatform = (
  machine: Machine["Type"],
  { database, ids = Ids.layerRandom }: { readonly database?: string; readonly ids?: Layer.Layer<Ids> } = {},
): Layer.Layer<Platform> =>
  Layer.provideMerge(
    Projects.layer,
    Layer.mergeAll(
      ids,
      layerLocalDatabases,
      Redactor.layer,
      SearchIndex.layerFts5,
      database === undefined ? layerChosenStore : Layer.scoped(Store, openSqlite(database, storeMigrations)),
    ),
  ).pipe(Layer.provideMerge(Layer.mergeAll(Layer.succeed(Machine, machine), NodeFileSystem.layer, NodePath.layer)))
