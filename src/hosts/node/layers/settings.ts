import * as Layer from "effect/Layer"
import { engineSettings } from "../../../engine/mod.ts"
import { modelSettings, priceSettings } from "../../../model/mod.ts"
import {
  backendSetting,
  databaseUrlSetting,
  KnownSettings,
  localBackendSetting,
  type Setting,
} from "../../../project/mod.ts"
import { agentsSetting } from "../../../run/mod.ts"
import { taskSettings } from "../../../task/mod.ts"
import { teamSettings } from "../../../team/mod.ts"
import { traceSettings } from "../../../trace/mod.ts"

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

export const layerKnownSettings: Layer.Layer<KnownSettings> = Layer.succeed(KnownSettings, allSettings)
