import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { ParentSpan } from "effect/Tracer"
import type { Services } from "../../catalogue.ts"
import { Feedback } from "../../contract/mod.ts"
import type { Environment } from "../../platform/mod.ts"
import { Caller, Settings } from "../../project/mod.ts"
import { Commands } from "../cli/commands.ts"
import { nodeCommands } from "./commands/mod.ts"
import { layerPlatform, type Platform } from "./core.ts"
import { nodeMachine } from "./machine.ts"
import { type Host, SharedLayers, servicesOn } from "./operations.ts"

/** Of the context that a method is called in, only the span reaches Orlop: an app's services stay the app's. */
const sealedServices: Layer.Layer<Services, never, Host> = Layer.scopedContext(
  Effect.zipWith(Effect.context<Host>(), SharedLayers.make, (host, shared) => {
    const own = Context.add(host, SharedLayers, shared)
    return servicesOn(
      Effect.mapInputContext((app: Context.Context<never>) => Context.merge(own, Context.pick(ParentSpan)(app))),
    )
  }),
)

export const layerServices = (
  project: string | undefined,
): Layer.Layer<Services | Exclude<Host, Platform>, never, Platform> =>
  Layer.provideMerge(
    sealedServices,
    Layer.mergeAll(
      Caller.layer({ via: "library", project }),
      Settings.layer,
      Feedback.layerSilent,
      Layer.succeed(Commands, nodeCommands),
    ),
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
}: NodeOptions = {}): Layer.Layer<Services | Host> =>
  Layer.provideMerge(
    layerServices(project),
    layerPlatform(nodeMachine({ ...env, ORLOP_HOME: home ?? env.ORLOP_HOME }, cwd)),
  )
