import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { flow } from "effect/Function"
import * as Layer from "effect/Layer"
import type { Scope } from "effect/Scope"
import { leftoversIn } from "../../backup/mod.ts"
import { type Feedback, Redactor } from "../../contract/mod.ts"
import type { SearchIndex } from "../../graph/mod.ts"
import { Machine, redactor, Shell } from "../../platform/mod.ts"
import { type Caller, Leftovers, type Projects, type Settings, Sharing } from "../../project/mod.ts"
import { Ids, LocalDatabases, type Store } from "../../store/mod.ts"
import { sharingIn } from "../../team/mod.ts"
import { nodeShell } from "./shell.ts"
import { localDatabases } from "./sqlite.ts"
import { openChosenStore } from "./store.ts"

/** What stays the same from one call to the next. */
export type Platform = Machine | FileSystem | Path | Ids | Store | SearchIndex | LocalDatabases | Projects | Redactor

/** What every command may use. A group of commands adds its own services on top. */
export type Core = Platform | Caller | Settings | Feedback

const loadArchives = () => import("./archives.ts")

interface Choices {
  readonly database?: string
  readonly ids?: Ids["Type"]
}

/** Made of values where it can be, since each layer would cost every command half a millisecond. */
export const openPlatform = Effect.fnUntraced(function* (
  machine: Machine["Type"],
  { database, ids = Ids.random }: Choices = {},
): Effect.fn.Return<Context.Context<Platform>, never, Scope> {
  const base = Context.merge(yield* Layer.build(NodeFileSystem.layer), yield* Layer.build(NodePath.layer)).pipe(
    Context.add(Machine, machine),
    Context.add(Ids, ids),
    Context.add(LocalDatabases, localDatabases),
    Context.add(Redactor, redactor),
  )
  const platform = Context.merge(base, yield* Effect.provide(openChosenStore(database), base))
  return platform.pipe(
    Context.add(Leftovers, leftoversIn(platform, loadArchives)),
    Context.add(Sharing, sharingIn(Context.add(platform, Shell, nodeShell))),
  )
})

export const layerPlatform = flow(openPlatform, Layer.scopedContext)
