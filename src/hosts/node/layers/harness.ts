import * as Layer from "effect/Layer"
import { layerInstallation } from "../installation.ts"
import { layerShell } from "../shell.ts"
import { layerKnownSettings } from "./settings.ts"
import * as Trace from "./trace.ts"

export const layer = Layer.mergeAll(layerInstallation, layerShell, layerKnownSettings, Trace.layer)
