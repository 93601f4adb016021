import { provideAll } from "../../../contract/mod.ts"
import type { Shell } from "../../../platform/mod.ts"
import { LedgerOperations } from "../../../team/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"
import { layerShell } from "../shell.ts"

export const commands: ReadonlyArray<Command> = provideAll<Shell, Core>(layerShell, Object.values(LedgerOperations))
