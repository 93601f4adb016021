import { closeSync, openSync } from "node:fs"
import { join } from "node:path"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { Remote } from "../../contract/mod.ts"
import type { Machine } from "../../platform/mod.ts"
import type { Settings } from "../../project/mod.ts"

const connection = Effect.flatMap(
  Effect.promise(() => import("./connection.ts")),
  ({ connect }) => connect,
)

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
export const relayRemote: Effect.Effect<Remote["Type"] | undefined, never, Machine | Settings | FileSystem | Path> =
  Effect.gen(function* () {
    const { reachRelay } = yield* Effect.promise(() => import("./relay/client.ts"))
    const send = Option.getOrUndefined(yield* reachRelay)
    return send && { active: true, isRelay: true, url: undefined, send }
  })

/** The server of the current login. Its client is loaded only if it is active, or a command asks for it. */
export const nodeRemote = (
  active: boolean,
): Effect.Effect<Remote["Type"], never, Machine | Settings | FileSystem | Path> =>
  Effect.gen(function* () {
    const connected = yield* Effect.cached(
      Effect.provide(connection, yield* Effect.context<Machine | Settings | FileSystem | Path>()),
    )
    return {
      active,
      url: active ? Either.getOrUndefined(yield* Effect.either(connected))?.url : undefined,
      send: (operation, input) => Effect.flatMap(connected, ({ send }) => send(operation, input)),
    }
  })
