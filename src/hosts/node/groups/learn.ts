import { provideAll } from "../../../contract/mod.ts"
import { LearnOperations } from "../../../loop/mod.ts"
import type { Command } from "../../cli/tree.ts"
import * as Trace from "./trace.ts"

export const commands: ReadonlyArray<Command> = provideAll(Trace.layer, Object.values(LearnOperations))
