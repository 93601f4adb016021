import * as Layer from "effect/Layer"
import { layerInstallation } from "../installation.ts"
import * as Task from "./task.ts"

export const layer = Layer.merge(Task.layer, layerInstallation)
