import * as Layer from "effect/Layer"
import { Feedback } from "../../contract/mod.ts"
import { layerModels } from "../../model/mod.ts"
import type { Environment } from "../../platform/mod.ts"
import { Caller, Settings } from "../../project/mod.ts"
import { type Core, layerPlatform, type Platform } from "./core.ts"
import * as Config from "./groups/config.ts"
import * as Engine from "./groups/engine.ts"
import * as Project from "./groups/project.ts"
import * as Task from "./groups/task.ts"
import * as Trace from "./groups/trace.ts"
import { nodeMachine } from "./machine.ts"
import { layerRanker } from "./ranker.ts"

const systems = Layer.mergeAll(
  layerModels,
  layerRanker,
  Config.layer,
  Project.layer,
  Task.layer,
  Trace.layer,
  Engine.layer,
)

/** Everything that any operation needs. */
export type Services = Core | Layer.Layer.Success<typeof systems>

export const layerServices = (project: string | undefined): Layer.Layer<Exclude<Services, Platform>, never, Platform> =>
  Layer.provideMerge(
    systems,
    Layer.mergeAll(Caller.layer({ via: "library", project }), Settings.layer, Feedback.layerSilent),
  )

export interface NodeOptions {
  /** Where Orlop stores its data. Default: `ORLOP_HOME`, else the user's data folder. */
  readonly home?: string
  /** The project's name or id. Default: resolved from `cwd`, as the CLI does. */
  readonly project?: string
  readonly cwd?: string
  readonly env?: Environment
}

/** Orlop on Node and SQLite, for use inside another Effect program. */
export const layerNode = ({
  home,
  project,
  cwd = process.cwd(),
  env = process.env,
}: NodeOptions = {}): Layer.Layer<Services> =>
  Layer.provideMerge(
    layerServices(project),
    layerPlatform(nodeMachine({ ...env, ORLOP_HOME: home ?? env.ORLOP_HOME }, cwd)),
  )
