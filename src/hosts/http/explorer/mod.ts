import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { ServedOn } from "../../../contract/mod.ts"
import type { AwaitNews } from "../../../daemon/mod.ts"
import type { Machine } from "../../../platform/mod.ts"
import type { Serving } from "../calls.ts"
import { operationRoute } from "../operation-route.ts"
import type { Route } from "../route.ts"
import { makeAccess } from "./access.ts"
import { assets, redirects } from "./assets.ts"
import { newsRoute } from "./news.ts"

/** What a server mounts to serve the explorer. `reads` are about this machine, so only the page's credential opens them. */
export const makeExplorer = <R>(reads: ReadonlyArray<ServedOn<R>>, awaitNews: AwaitNews) => {
  const own: ReadonlyArray<Route<Serving<R>>> = [newsRoute(awaitNews), ...reads.map(operationRoute)]
  return Effect.map(makeAccess(own.map(({ path }) => path)), ({ signIn, credentials, forPageOnly }) => {
    const routes: ReadonlyArray<Route<Serving<R> | FileSystem | Path | Machine>> = [
      signIn,
      ...own.map(forPageOnly),
      assets,
      ...redirects,
    ]
    return { routes, credentials }
  })
}
