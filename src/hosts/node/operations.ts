// The catalogue on Node: each operation with the layers that it needs, which load with it.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import type { Scope } from "effect/Scope"
import {
  type CommandPath,
  type ListingOf,
  type OperationAt,
  type ServiceName,
  type Services,
  services,
} from "../../catalogue.ts"
import { type Call, type Fault, type Listed, type Listing, lazy, type Operation } from "../../contract/mod.ts"
import type { Command, Commands } from "../cli/commands.ts"
import type { Core } from "./core.ts"
import { type AnyLayer, SharedLayers } from "./shared-layers.ts"

/** What a host gives to every operation. */
export type Host = Core | Commands

type NeedsOf<Each> = Each extends { call(args: never): Effect.Effect<unknown, unknown, infer R> } ? R : never

/** Loads a layer that has all that some operations lack. If it does not, this file does not compile. */
type LayerFor<Each> = () => Promise<{
  readonly layer: Layer.Layer<Exclude<NeedsOf<Each>, Host | Services | Scope>, Fault, Host | Services>
}>

const layers: {
  readonly [Name in ServiceName]: LayerFor<
    Listed<ListingOf<Name>, Exclude<keyof ListingOf<Name>, keyof typeof ownLayers>>
  >
} = {
  Task: () => import("./layers/task.ts"),
  Graph: () => import("./layers/graph.ts"),
  Trace: () => import("./layers/trace.ts"),
  Engine: () => import("./layers/engine.ts"),
  Project: () => import("./layers/project.ts"),
  Loop: () => import("./layers/loop.ts"),
  Run: () => import("./layers/run.ts"),
  Harness: () => import("./layers/harness.ts"),
  Team: () => import("./layers/team.ts"),
  Backup: () => import("./layers/backup.ts"),
  Daemon: () => import("./layers/daemon.ts"),
}

const none = async () => ({ layer: Layer.empty })

/** Agents start these all day, so each gets only what it needs, in place of its service's layer. None waits for a model. */
const ownLayers = {
  hook: () => import("./layers/briefing.ts"),
  record: none,
  learn: () => import("./layers/trace.ts"),
  mcp: () => import("./layers/mcp.ts"),
  ps: () => import("./layers/ps.ts"),
  prime: () => import("./layers/briefing.ts"),
  sync: () => import("./layers/task.ts"),
} satisfies { readonly [Path in CommandPath]?: LayerFor<OperationAt<Path>> }

const lighter: Readonly<Record<string, () => Promise<{ readonly layer: AnyLayer }>>> = ownLayers

/** Every service, with its operations run by `run`. */
export const servicesOn = (
  run: (work: Effect.Effect<unknown, unknown, Host | Scope>) => Effect.Effect<unknown, unknown>,
): Context.Context<Services> => {
  const call: Call = (path, args) =>
    Effect.flatMap(
      Effect.promise(async () => operations[path]?.load()),
      (found) =>
        found ? run(Effect.map(found.execute(args), ({ output }) => output)) : Effect.dieMessage(`no ${path}`),
    )
  return Context.unsafeMake(new Map(Object.values(services).map(({ key, derived }) => [key, derived.implement(call)])))
}

/** The services as operations call them. A call keeps what its caller has changed, such as the `Caller` or the `Store`. */
const innerServices = servicesOn(
  // They are only ever provided beside a host's services, in `providing`.
  (work) => work as Effect.Effect<unknown, unknown>,
)

/** Gives an operation a layer and the other services, which leaves it needing only what a host gives. */
const providing = (operation: Operation<never>, layer: AnyLayer): Command => {
  const provided = <A, E>(work: Effect.Effect<A, E, unknown>) =>
    Effect.flatMap(Effect.serviceOption(SharedLayers), (shared) => {
      // The tables above prove, for each operation, that this is all that it lacks.
      const needing = work as Effect.Effect<A, E, Host | Services | Scope>
      return Option.isNone(shared)
        ? Effect.provide(needing, layer)
        : Effect.flatMap(shared.value(layer), (own) => Effect.provide(needing, own))
    }).pipe(Effect.provide(innerServices))
  return {
    ...operation,
    call: (args) => provided(operation.call(args)),
    execute: (args) => provided(operation.execute(args)),
    serve: (input) => provided(operation.serve(input)),
  }
}

/** The operations of every service, by path. */
const operations: Listing<Command> = Object.assign(
  {},
  ...Record.keys(services).map((name) =>
    Record.map<string, Listing[string], Listing[string]>(services[name].derived.operations, ({ load }, path) => ({
      load: async () => providing(await load(), (await (lighter[path] ?? layers[name])()).layer),
    })),
  ),
)

/** The catalogue, and the commands that describe the command line itself. */
export const nodeCommands: Listing<Command> = {
  ...operations,
  commands: lazy(() => import("../cli/meta.ts"), "list"),
  completions: lazy(() => import("../cli/meta.ts"), "completions"),
}
