import { BindingOperations, ProjectOperations, SourceOperations } from "../../../project/mod.ts"
import { StoreOperations } from "../../../store/mod.ts"
import type { Command } from "../../cli/tree.ts"

export const commands: ReadonlyArray<Command> = [
  ...Object.values(ProjectOperations),
  ...Object.values(BindingOperations),
  ...Object.values(SourceOperations),
  ...Object.values(StoreOperations),
]
