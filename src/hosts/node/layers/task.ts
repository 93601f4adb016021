import * as Layer from "effect/Layer"
import { layerTaskMemory } from "../../../loop/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import { GitHub, type TaskMemory, type TaskTranscripts } from "../../../task/mod.ts"
import type { Core } from "../core.ts"
import { layerTaskTranscripts } from "../joins.ts"
import { layerShell } from "../shell.ts"

export const layer: Layer.Layer<Shell | GitHub | TaskMemory | TaskTranscripts, never, Core> = Layer.mergeAll(
  layerShell,
  GitHub.layerFetch,
  layerTaskMemory,
  layerTaskTranscripts,
)
