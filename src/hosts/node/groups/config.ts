import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { engineSettings } from "../../../engine/mod.ts"
import { modelSettings, priceSettings } from "../../../model/mod.ts"
import {
  BackendOperations,
  backendSetting,
  ConfigOperations,
  databaseUrlSetting,
  KnownSettings,
  localBackendSetting,
  type Setting,
} from "../../../project/mod.ts"
import { agentsSetting } from "../../../run/mod.ts"
import { taskSettings } from "../../../task/mod.ts"
import { teamSettings } from "../../../team/mod.ts"
import { traceSettings } from "../../../trace/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"

export const allSettings: ReadonlyArray<Setting> = [
  backendSetting,
  localBackendSetting,
  databaseUrlSetting,
  ...taskSettings,
  ...traceSettings,
  ...engineSettings,
  agentsSetting,
  ...modelSettings,
  ...priceSettings,
  ...teamSettings,
]

export const layer: Layer.Layer<KnownSettings, never, Core> = Layer.succeed(KnownSettings, allSettings)

export const commands: ReadonlyArray<Command> = provideAll(layer, [
  ...Object.values(ConfigOperations),
  ...Object.values(BackendOperations),
])
