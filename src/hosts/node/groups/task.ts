import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { GitHub, loadTaskOperations, type Shell } from "../../../task/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerShell } from "../shell.ts"

export const layer: Layer.Layer<Shell | GitHub, never, Core> = Layer.merge(layerShell, GitHub.layerFetch)

export const load = async (verb?: string): Promise<{ readonly commands: ReadonlyArray<Command> }> => ({
  commands: provideAll(layer, Object.values(await loadTaskOperations(verb))),
})
