import { hook } from "../../../harness/mod.ts"
import type { Command } from "../../cli/tree.ts"

export const commands: ReadonlyArray<Command> = [hook]
