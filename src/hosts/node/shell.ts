import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { Shell } from "../../platform/mod.ts"

/** Most commands start no process, so the code for that loads with the first one. */
const processes = Effect.promise(() => import("./processes.ts"))

export const nodeShell: Shell["Type"] = {
  run: (program) => Effect.flatMap(processes, ({ run }) => run(program)),
  detach: (program) => Effect.flatMap(processes, ({ detach }) => detach(program)),
  isAlive: (detached) => Effect.map(processes, ({ isAlive }) => isAlive(detached)),
  killGroup: (detached) => Effect.map(processes, ({ killGroup }) => killGroup(detached)),
}

export const layerShell: Layer.Layer<Shell> = Layer.succeed(Shell, nodeShell)
