// The `hosted` backend: the store is on a server, and only operations reach it.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import {
  activeRemote,
  command,
  NoArguments,
  operation,
  problemJson,
  StoreBusy,
  StoreUnusable,
} from "../contract/mod.ts"
import type { Database } from "../store/mod.ts"
import { Link } from "./links.ts"
import { lookupsIn, Projects } from "./projects.ts"
import { Project } from "./resolution.ts"

/** It lets a client work out its project as the server would. */
export const projectRegistry = operation({
  path: "project registry",
  description: "list the projects that the caller may see, with the repositories that belong to each",
  effect: "reads",
  access: { reach: "project", sandbox: true, anyRepository: true },
  isStep: true,
  input: NoArguments,
  output: Schema.Struct({
    projects: Schema.Array(Project),
    links: Schema.Array(Link),
  }),
  errors: [],
  run: () => Effect.flatMap(Projects, ({ registry }) => registry),
  render: () => "",
})

/** Projects are looked up on the server while it is active. */
export const followingRemote = (own: Projects["Type"]): Projects["Type"] => {
  const theirs = projectRegistry.serve({}).pipe(
    Effect.provideService(Projects, own),
    Effect.mapError(
      (problem) => new (problem.errorClass === "unavailable" ? StoreBusy : StoreUnusable)(problemJson(problem)),
    ),
  )
  return {
    ...own,
    ...lookupsIn(Effect.flatMap(activeRemote, (remote) => (Option.isSome(remote) ? theirs : own.registry))),
  }
}

/** While a server is active this machine's database refuses, so that no command mixes the two up. */
export const unlessRemote = (own: Database): Database => {
  const guarded = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E | StoreUnusable, R> =>
    Effect.flatMap(
      activeRemote,
      (remote): Effect.Effect<A, E | StoreUnusable, R> =>
        Option.isNone(remote)
          ? effect
          : new StoreUnusable({
              message: remote.value.isRelay
                ? "this command needs the database itself, which an agent's sandbox keeps out of reach; run it outside"
                : "this command needs the database itself, and yours is on a server; run it on that machine",
              hint: command`backend status`,
            }),
    )
  return {
    ...own,
    read: (body) => guarded(own.read(body)),
    write: (body) => guarded(own.write(body)),
    writeShared: (body) => guarded(own.writeShared(body)),
    pending: guarded(own.pending),
    migrate: guarded(own.migrate),
    scrub: guarded(own.scrub),
  }
}
