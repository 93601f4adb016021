import { QueryOperations } from "../../../graph/mod.ts"
import type { Command } from "../../cli/tree.ts"

export const commands: ReadonlyArray<Command> = Object.values(QueryOperations)
