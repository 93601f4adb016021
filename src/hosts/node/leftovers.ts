// Few commands erase anything, so what reaches the home's other files is loaded only then.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { Feedback } from "../../contract/mod.ts"
import type { Machine } from "../../platform/mod.ts"
import type { Leftovers } from "../../project/mod.ts"
import type { Ids, LocalDatabases } from "../../store/mod.ts"

type Home = Machine | FileSystem | Path | Ids | LocalDatabases

const loaded = Effect.promise(() => import("./leftovers-code.ts"))

export const leftoversIn = (home: Context.Context<Home>): Leftovers["Type"] => {
  const services = Context.add(home, Feedback, Feedback.silent)
  // The services of the call itself come first.
  const inHome = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    Effect.contextWithEffect((own: Context.Context<never>) => Effect.provide(effect, Context.merge(services, own)))
  return {
    inCopies: (change) =>
      Effect.flatMap(loaded, ({ inCopies, layerArchives }) => inHome(Effect.provide(inCopies(change), layerArchives))),
    clearFiles: (texts, projects) => Effect.flatMap(loaded, ({ clearFiles }) => inHome(clearFiles(texts, projects))),
  }
}
