import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { Store } from "../../store/mod.ts"

/**
 * An agent's sandbox cannot write the corpus or its index, so the relay outside is asked to run the command that does.
 * This gives that command's answer; nothing outside a sandbox, or if it failed.
 */
export const outsideSandbox = (
  path: "trace materialize" | "trace search",
  input: object,
): Effect.Effect<Option.Option<unknown>, never, Store> =>
  Effect.flatMap(Store, ({ server }) =>
    server?.isRelay
      ? Effect.option(server.send({ path, description: "", effect: "writes", input: Schema.Object, bulk: true }, input))
      : Effect.succeedNone,
  )
