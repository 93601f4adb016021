// What every thread of a server on Node has in common.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { SharedLayers, withRemote } from "../../contract/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { SyncSteps } from "../../task/mod.ts"
import { allCommands, type Command } from "../cli/tree.ts"

export const servedCommands: Effect.Effect<ReadonlyArray<Command>> = Effect.map(allCommands, (commands) => [
  ...commands,
  ...Object.values(SyncSteps),
])

/** Builds each group's services on its first request, and keeps them until the scope closes. */
const sharedLayers: Effect.Effect<SharedLayers["Type"], never, Scope.Scope> = Effect.gen(function* () {
  const scope = yield* Effect.scope
  const memo = yield* Layer.makeMemoMap
  // The memo map alone would leave a finalizer on the scope for every request.
  const built = new Map<unknown, Context.Context<unknown>>()
  return (layer) =>
    Effect.suspend(() => {
      const known = built.get(layer)
      if (known) return Effect.succeed(known)
      return Effect.tap(Layer.buildWithMemoMap(layer, memo, scope), (own) =>
        built.set(layer, Context.unsafeMake(own.unsafeMap)),
      )
    })
})

const recentSettings: Effect.Effect<Settings["Type"], never, Settings | Machine> = Effect.gen(function* () {
  const { path, file } = yield* Settings
  return Settings.make((yield* Machine).env, path, yield* Effect.cachedWithTTL(file, "1 second"))
})

/** Runs on this machine's own store, even if its user is logged in to another, with services fit for many calls. */
export const asServer = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  effect.pipe(
    Effect.provideServiceEffect(Settings, recentSettings),
    Effect.provideServiceEffect(SharedLayers, sharedLayers),
    withRemote(false),
  )
