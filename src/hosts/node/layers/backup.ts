import * as Layer from "effect/Layer"
import type { Archives } from "../../../backup/mod.ts"
import type { KnownSettings } from "../../../project/mod.ts"
import { layerArchives } from "../archives.ts"
import type { Core } from "../core.ts"
import { layerKnownSettings } from "./settings.ts"

export const layer: Layer.Layer<Archives | KnownSettings, never, Core> = Layer.merge(layerArchives, layerKnownSettings)
