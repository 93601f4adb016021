import { contextShow } from "../../../loop/mod.ts"
import type { Command } from "../../cli/tree.ts"

export const commands: ReadonlyArray<Command> = [contextShow]
