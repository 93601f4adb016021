import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Remote } from "../../contract/mod.ts"
import type { Machine, Settings } from "../../project/mod.ts"

const connection = Effect.flatMap(
  Effect.promise(() => import("./connection.ts")),
  ({ connect }) => connect,
)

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
