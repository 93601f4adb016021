import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { SessionReaders } from "../../../loop/mod.ts"

const load = async () => {
  const [{ layerShell }, { layerSessionReaders }] = await Promise.all([
    import("../shell.ts"),
    import("../session-readers.ts"),
  ])
  return Layer.merge(layerShell, layerSessionReaders)
}

export const layer: Layer.Layer<SessionReaders> = Layer.succeed(SessionReaders, Effect.promise(load))
