import { provideAll } from "../../../contract/mod.ts"
import { QueryOperations } from "../../../graph/mod.ts"
import type { Command } from "../../cli/tree.ts"
import { layerRanker } from "../ranker.ts"

export const commands: ReadonlyArray<Command> = provideAll(layerRanker, Object.values(QueryOperations))
