// The engine's two built-in plugins that act on Orlop itself.
import * as Effect from "effect/Effect"
import { builtIn, type Installed } from "../engine/mod.ts"
import type { RunServices, Work } from "./as-engine.ts"
import { backlogManifest } from "./backlog/manifest.ts"
import { choresManifest } from "./chores/catalog.ts"

/** Its code, and the systems that it calls, are loaded only when the engine runs. */
const lazyPlugin = (
  manifest: Parameters<typeof builtIn>[0],
  load: () => Promise<Work<Effect.Effect.Success<Installed["factory"]>>>,
): Effect.Effect<Installed, never, RunServices> =>
  Effect.map(Effect.context<RunServices>(), (services) => ({
    ...builtIn(manifest, () => ({})),
    factory: Effect.provide(Effect.flatten(Effect.promise(load)), services),
  }))

export const choresPlugin = lazyPlugin(choresManifest, async () => (await import("./chores/plugin.ts")).choresFactory)

export const backlogPlugin = lazyPlugin(
  backlogManifest,
  async () => (await import("./backlog/plugin.ts")).backlogFactory,
)
