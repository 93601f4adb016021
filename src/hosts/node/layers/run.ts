import * as Layer from "effect/Layer"
import { layerHeadlessAgents } from "../../../harness/mod.ts"
import * as Engine from "./engine.ts"
import * as Trace from "./trace.ts"

export const layer = Layer.mergeAll(Engine.layer, Trace.layer, layerHeadlessAgents)
