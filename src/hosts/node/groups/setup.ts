import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { type Installation, setup, skillOperations, status } from "../../../harness/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import type { KnownSettings } from "../../../project/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerInstallation } from "../installation.ts"
import { layerShell } from "../shell.ts"
import * as Config from "./config.ts"

export const layer: Layer.Layer<Installation | Shell | KnownSettings, never, Core> = Layer.mergeAll(
  layerInstallation,
  layerShell,
  Config.layer,
)

export const commands: ReadonlyArray<Command> = provideAll(layer, [setup, status, ...Object.values(skillOperations)])
