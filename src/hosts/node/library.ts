import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import type { Scope } from "effect/Scope"
import { ParentSpan } from "effect/Tracer"
import type { Services } from "../../catalogue.ts"
import { Feedback } from "../../contract/mod.ts"
import type { Environment } from "../../platform/mod.ts"
import { Caller, Settings } from "../../project/mod.ts"
import { Commands } from "../cli/commands.ts"
import { layerPlatform, type Platform } from "./core.ts"
import { nodeMachine } from "./machine.ts"
import { type Host, nodeCommands, servicesOn } from "./operations.ts"
import { SharedLayers } from "./shared-layers.ts"

/** The Orlop that a layer opened. Only `orlop/cli` uses it, to run a command line there. */
export class OrlopHost extends Context.Tag("orlop/Host")<
  OrlopHost,
  <A, E>(work: Effect.Effect<A, E, Host | Scope>) => Effect.Effect<A, E>
>() {}

/** Of the context that a method is called in, only the span reaches Orlop: an app's services stay the app's. */
export const layerServices: Layer.Layer<Services | OrlopHost, never, Host> = Layer.scopedContext(
  Effect.zipWith(Effect.context<Host | Scope>(), SharedLayers.make, (host, shared) => {
    const within = (own: Context.Context<Host | Scope>) =>
      Effect.mapInputContext((app: Context.Context<never>) => Context.merge(own, Context.pick(ParentSpan)(app)))
    // A command line has settings of its own, so it shares no layer with the methods.
    return Context.add(servicesOn(within(Context.add(host, SharedLayers, shared))), OrlopHost, within(host))
  }),
)

export const layerCaller = (project: string | undefined): Layer.Layer<Exclude<Host, Platform>, never, Platform> =>
  Layer.mergeAll(
    Caller.layer({ via: "library", project }),
    Settings.layer,
    Feedback.layerSilent,
    Layer.succeed(Commands, nodeCommands),
  )

/** Where Orlop keeps its data, and as whom it acts. */
export interface NodeOptions {
  /** Where Orlop stores its data. Default: `ORLOP_HOME`, else the user's data folder. */
  readonly home?: string
  /** The project's name or id. Default: resolved from `cwd`, as the CLI does. */
  readonly project?: string
  /** Default: the process's. */
  readonly cwd?: string
  /** Supplies `ORLOP_ACTOR` and settings. Default: the process's. */
  readonly env?: Environment
}

const layerOn = (
  { home, project, cwd = process.cwd(), env = process.env }: NodeOptions,
  apiKey?: Redacted.Redacted,
): Layer.Layer<Services | OrlopHost> =>
  layerServices.pipe(
    Layer.provide(layerCaller(project)),
    Layer.provide(layerPlatform({ ...nodeMachine({ ...env, ORLOP_HOME: home ?? env.ORLOP_HOME }, cwd), apiKey })),
    // Layers are shared by identity, and two stores in one app must not share their parts.
    Layer.fresh,
  )

/** Orlop on this machine, on the store that the `orlop` command uses. */
export const layerNode = (options: NodeOptions = {}): Layer.Layer<Services | OrlopHost> => layerOn(options)

/** Which server to use, and the options of `layerNode` for what stays on this machine. */
export interface RemoteOptions extends NodeOptions {
  readonly url: string
  /** As `orlop key create` printed it. */
  readonly apiKey: string | Redacted.Redacted
}

/** Orlop with its tasks and memory on a server. Transcripts, files and verify commands stay on this machine. */
export const layerRemote = ({
  url,
  apiKey,
  env = process.env,
  ...options
}: RemoteOptions): Layer.Layer<Services | OrlopHost> =>
  layerOn(
    { ...options, env: { ...env, ORLOP_BACKEND: "hosted", ORLOP_URL: url, ORLOP_API_KEY: undefined } },
    typeof apiKey === "string" ? Redacted.make(apiKey) : apiKey,
  )
