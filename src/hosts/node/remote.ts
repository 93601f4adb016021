import { closeSync, openSync } from "node:fs"
import { join } from "node:path"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { Send } from "../../contract/mod.ts"
import type { Machine } from "../../platform/mod.ts"
import type { Settings } from "../../project/mod.ts"
import type { Server } from "../../store/mod.ts"

type Needs = Machine | Settings | FileSystem | Path

/** Setup's receipt stands for the home: it is there wherever a relay was set up, and opening it changes nothing. */
export const isHomeReadOnly = (home: string): boolean => {
  try {
    closeSync(openSync(join(home, "setup.json"), "r+"))
    return false
  } catch (error) {
    return Predicate.hasProperty(error, "code") && /^(EROFS|EACCES|EPERM)$/.test(String(error.code))
  }
}

/** The way to the store from inside an agent's sandbox, if a relay answers. */
export const relayOut: Effect.Effect<Send | undefined, never, Needs> = Effect.flatMap(
  Effect.promise(() => import("./relay/client.ts")),
  ({ reachRelay }) => Effect.map(reachRelay, Option.getOrUndefined),
)

/** The server of the current login. Without one, whatever is sent fails and says why. */
export const loggedInServer: Effect.Effect<Server, never, Needs> = Effect.promise(() => import("./connection.ts")).pipe(
  Effect.flatMap(({ connect }) => connect),
  Effect.catchAll((problem) => Effect.succeed({ url: undefined, send: () => Effect.fail(problem) })),
)
