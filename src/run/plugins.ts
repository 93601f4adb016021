// The engine's two built-in plugins that act on Orlop itself.
import * as Effect from "effect/Effect"
import { builtIn, type Installed } from "../engine/mod.ts"
import type { RunServices } from "./as-engine.ts"
import { backlogManifest } from "./backlog/manifest.ts"
import { choresManifest } from "./chores/catalog.ts"

/** Its code, and the systems that it calls, are loaded only when the engine runs. */
export const choresPlugin: Effect.Effect<Installed, never, RunServices> = Effect.map(
  Effect.context<RunServices>(),
  (services) => ({
    ...builtIn(choresManifest, () => ({})),
    factory: Effect.flatMap(
      Effect.promise(() => import("./chores/plugin.ts")),
      ({ choresFactory }) => Effect.provide(choresFactory, services),
    ),
  }),
)

export const backlogPlugin: Effect.Effect<Installed, never, RunServices> = Effect.map(
  Effect.context<RunServices>(),
  (services) => ({
    ...builtIn(backlogManifest, () => ({})),
    factory: Effect.flatMap(
      Effect.promise(() => import("./backlog/plugin.ts")),
      ({ backlogFactory }) => Effect.provide(backlogFactory, services),
    ),
  }),
)
