import * as Layer from "effect/Layer"
import { layerLatestRun } from "../../../run/mod.ts"
import { layerShell } from "../shell.ts"
import * as Graph from "./graph.ts"
import * as Trace from "./trace.ts"

export const layer = Layer.mergeAll(layerShell, Graph.layer, Trace.layer, layerLatestRun)
