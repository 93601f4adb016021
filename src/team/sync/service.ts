import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Redactor } from "../../contract/mod.ts"
import type { SearchIndex } from "../../graph/mod.ts"
import { exists, lazilyOn, type Machine, type Shell } from "../../platform/mod.ts"
import { homePath, type Sharing } from "../../project/mod.ts"
import { type Ids, isOnServer, type LocalDatabases } from "../../store/mod.ts"

type Home = Machine | FileSystem | Path | Ids | SearchIndex | LocalDatabases | Redactor | Shell

const load = () => import("./keeping-up.ts")

/** A home in which nothing was ever shared is told by one look at a folder, and loads no more. */
const mayBeSharing = Effect.zipWith(
  Effect.flatMap(homePath("sync"), exists),
  isOnServer,
  (has, isClient) => has && !isClient,
)

export const sharingIn = (home: Context.Context<Home>): Sharing["Type"] => {
  const ask = lazilyOn(home)
  const isAny = ask(
    async () => undefined,
    () => mayBeSharing,
  )
  return {
    catchUp: (how) => Effect.flatMap(isAny, (any) => (any ? ask(load, ({ catchUp }) => catchUp(how)) : Effect.void)),
    status: Effect.flatMap(isOnServer, (isClient) =>
      isClient ? Effect.succeed(null) : ask(load, ({ status }) => status),
    ),
    onceTaken: (propose) => ask(load, ({ onceTaken }) => onceTaken(propose)),
  }
}

/** For the daemon. Gives a line for each project that could not be synced. */
export const syncSharedProjects = Effect.flatMap(mayBeSharing, (isAny) =>
  isAny ? Effect.flatMap(Effect.promise(load), ({ syncAll }) => syncAll) : Effect.succeed([]),
)
