import { provideAll } from "../../../contract/mod.ts"
import { GitHub } from "../../../task/mod.ts"
import { AccountOperations, BrowseOperations } from "../../../team/mod.ts"
import type { Command } from "../../cli/tree.ts"
import type { Core } from "../core.ts"

export const commands: ReadonlyArray<Command> = provideAll<GitHub, Core>(GitHub.layerFetch, [
  ...Object.values(AccountOperations),
  ...Object.values(BrowseOperations),
])
