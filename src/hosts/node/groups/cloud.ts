import { provideAll } from "../../../contract/mod.ts"
import { CloudOperations, CloudSkillOperations } from "../../../team/mod.ts"
import type { Command } from "../../cli/tree.ts"
import { layerInstallation } from "../installation.ts"

export const commands: ReadonlyArray<Command> = [
  ...Object.values(CloudOperations),
  ...provideAll(layerInstallation, Object.values(CloudSkillOperations)),
]
