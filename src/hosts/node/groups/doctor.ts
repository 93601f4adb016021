import * as Layer from "effect/Layer"
import { provideAll } from "../../../contract/mod.ts"
import { doctor } from "../../../harness/mod.ts"
import { ledgerCheck } from "../../../team/mod.ts"
import type { Command } from "../../cli/tree.ts"
import * as Setup from "./setup.ts"
import * as Trace from "./trace.ts"

export const commands: ReadonlyArray<Command> = provideAll(Layer.merge(Setup.layer, Trace.layer), [doctor(ledgerCheck)])
