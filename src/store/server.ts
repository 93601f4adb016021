// What the `Store` says of itself where a server has the data.
import * as Effect from "effect/Effect"
import { Store } from "./database.ts"

export const isOnServer: Effect.Effect<boolean, never, Store> = Effect.map(Store, ({ server }) => server !== undefined)

export const storeUrl: Effect.Effect<string | null, never, Store> = Effect.map(
  Store,
  ({ server }) => server?.url ?? null,
)

/** Whether this process is in an agent's sandbox, from where a relay leads to the store. */
export const isSandboxed: Effect.Effect<boolean, never, Store> = Effect.map(
  Store,
  ({ server }) => server?.isRelay === true,
)

/** Runs an effect on this machine's own store, even if its user's commands go to a server. */
export const onOwnStore = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Store> =>
  Effect.flatMap(Store, ({ server }) => (server ? Effect.provide(effect, server.replaced) : effect))
