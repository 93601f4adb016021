import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { layerTaskMemory } from "../../../loop/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import { GitHub, loadTaskOperations, type TaskMemory, type TaskTranscripts } from "../../../task/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerTaskTranscripts } from "../joins.ts"
import { layerShell } from "../shell.ts"

export const layer: Layer.Layer<Shell | GitHub | TaskMemory | TaskTranscripts, never, Core> = Layer.mergeAll(
  layerShell,
  GitHub.layerFetch,
  layerTaskMemory,
  layerTaskTranscripts,
)

export const load = async (verb?: string): Promise<{ readonly commands: ReadonlyArray<Command> }> => ({
  commands: provideAll(layer, Object.values(await loadTaskOperations(verb))),
})
