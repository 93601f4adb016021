import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { layerProjectCounts } from "../../../loop/mod.ts"
import { type KnownSettings, LoggedInServer, type ProjectCounts } from "../../../project/mod.ts"
import type { Core } from "../core.ts"
import { loggedInServer } from "../remote.ts"
import { layerKnownSettings } from "./settings.ts"

export const layer: Layer.Layer<ProjectCounts | KnownSettings | LoggedInServer, never, Core> = Layer.mergeAll(
  layerProjectCounts,
  layerKnownSettings,
  Layer.effect(
    LoggedInServer,
    Effect.map(Effect.context<Core>(), (core) => Effect.provide(loggedInServer, core)),
  ),
)
