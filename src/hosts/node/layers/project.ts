import * as Layer from "effect/Layer"
import { layerProjectCounts } from "../../../loop/mod.ts"
import type { KnownSettings, ProjectCounts } from "../../../project/mod.ts"
import type { Core } from "../core.ts"
import { layerKnownSettings } from "./settings.ts"

export const layer: Layer.Layer<ProjectCounts | KnownSettings, never, Core> = Layer.merge(
  layerProjectCounts,
  layerKnownSettings,
)
