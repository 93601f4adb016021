import * as Layer from "effect/Layer"
import { type Archives, backup, restore } from "../../../backup/mod.ts"
import { provideAll } from "../../../contract/mod.ts"
import type { KnownSettings } from "../../../project/mod.ts"
import type { Command } from "../../cli/tree.ts"
import { layerArchives } from "../archives.ts"
import type { Core } from "../core.ts"
import * as Config from "./config.ts"

export const layer: Layer.Layer<Archives | KnownSettings, never, Core> = Layer.merge(layerArchives, Config.layer)

export const commands: ReadonlyArray<Command> = provideAll(layer, [backup, restore])
