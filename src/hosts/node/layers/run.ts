import * as Layer from "effect/Layer"
import * as Engine from "./engine.ts"
import * as Trace from "./trace.ts"

export const layer = Layer.merge(Engine.layer, Trace.layer)
