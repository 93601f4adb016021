import * as Effect from "effect/Effect"
import { makeAccess } from "./access.ts"
import { assets, redirects } from "./assets.ts"

/** What a server mounts to serve the explorer. */
export const makeExplorer = Effect.map(makeAccess, ({ signIn, credentials }) => ({
  routes: [signIn, assets, ...redirects],
  credentials,
}))
