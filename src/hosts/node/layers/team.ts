import * as Layer from "effect/Layer"
import { layerGitHub } from "../../../task/mod.ts"
import { layerInstallation } from "../installation.ts"
import { layerShell } from "../shell.ts"

export const layer = Layer.mergeAll(layerGitHub, layerInstallation, layerShell)
