import * as Layer from "effect/Layer"
import { GitHub } from "../../../task/mod.ts"
import { layerInstallation } from "../installation.ts"
import { layerShell } from "../shell.ts"

export const layer = Layer.mergeAll(Layer.succeed(GitHub, GitHub.overHttp), layerInstallation, layerShell)
