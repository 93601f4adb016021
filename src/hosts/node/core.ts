import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Scope } from "effect/Scope"
import { leftoversIn } from "../../backup/mod.ts"
import type { Feedback, Redactor } from "../../contract/mod.ts"
import type { SearchIndex } from "../../graph/mod.ts"
import { layerRedactor, Machine } from "../../platform/mod.ts"
import { type Caller, Leftovers, type Projects, type Settings } from "../../project/mod.ts"
import { Ids, type LocalDatabases, type Store } from "../../store/mod.ts"
import { layerLocalDatabases } from "./sqlite.ts"
import { layerChosenStore } from "./store.ts"

/** What stays the same from one call to the next. */
export type Platform = Machine | FileSystem | Path | Ids | Store | SearchIndex | LocalDatabases | Projects | Redactor

/** What every command may use. A group of commands adds its own services on top. */
export type Core = Platform | Caller | Settings | Feedback

/** `Layer.provideMerge` without its four extra layers, each with a scope and a memo entry that every command pays for. */
const adding =
  <Added, Has>(layer: Layer.Layer<Added, never, NoInfer<Has>>) =>
  (
    built: Effect.Effect<Context.Context<Has>, never, Scope>,
  ): Effect.Effect<Context.Context<Has | Added>, never, Scope> =>
    Effect.flatMap(built, (has) =>
      Effect.map(Effect.provide(Layer.build(layer), has), (added) => Context.merge(has, added)),
    )

const loadArchives = () => import("./archives.ts")

export const layerPlatform = (
  machine: Machine["Type"],
  { database, ids = Ids.layerRandom }: { readonly database?: string; readonly ids?: Layer.Layer<Ids> } = {},
): Layer.Layer<Platform> =>
  Effect.succeed(Context.make(Machine, machine)).pipe(
    adding(NodeFileSystem.layer),
    adding(NodePath.layer),
    adding(ids),
    adding(layerLocalDatabases),
    adding(layerRedactor),
    adding(layerChosenStore(database)),
    Effect.map((has) => Context.add(has, Leftovers, leftoversIn(has, loadArchives))),
    Layer.scopedContext,
  )
