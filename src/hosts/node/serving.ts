import * as Effect from "effect/Effect"
import { steps } from "../../catalogue.ts"
import { loadAll } from "../../contract/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { onOwnStore } from "../../store/mod.ts"
import { allCommands, type Command, type Commands } from "../cli/commands.ts"
import { SharedLayers } from "./shared-layers.ts"

export const servedCommands: Effect.Effect<ReadonlyArray<Command>, never, Commands> = Effect.zipWith(
  allCommands,
  loadAll(steps),
  (commands, steps) => [...commands, ...steps],
)

const recentSettings: Effect.Effect<Settings["Type"], never, Settings | Machine> = Effect.gen(function* () {
  const { path, file } = yield* Settings
  return Settings.make((yield* Machine).env, path, yield* Effect.cachedWithTTL(file, "1 second"))
})

/** Runs on this machine's own store, even if its user is logged in to another, with services fit for many calls. */
export const asServer = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  effect.pipe(
    Effect.provideServiceEffect(Settings, recentSettings),
    Effect.provideServiceEffect(SharedLayers, SharedLayers.make),
    onOwnStore,
  )
