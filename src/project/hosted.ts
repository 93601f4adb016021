import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import {
  command,
  Dispatcher,
  inProcess,
  operation,
  optional,
  problemJson,
  StoreBusy,
  StoreUnusable,
  sendingBy,
} from "../contract/mod.ts"
import { type Server, Store, unusable } from "../store/mod.ts"
import { Focus } from "./focus.ts"
import { Link } from "./links.ts"
import { lookupsIn, Projects } from "./projects.ts"
import { Project } from "./resolution.ts"

const registryStep = {
  path: "project registry",
  description: "list the projects that the caller may see, with the repositories that belong to each",
  effect: "reads",
  access: { reach: "project", sandbox: true, anyRepository: true },
  isStep: true,
  input: Schema.Struct({ focus: optional(Focus, "only the part that bears on this") }),
  output: Schema.Struct({
    projects: Schema.Array(Project),
    links: Schema.Array(Link),
  }),
  errors: [],
  run: ({ focus }: { readonly focus?: Focus | undefined }) =>
    Effect.flatMap(Projects, ({ registry, about }) => (focus ? about(focus) : registry)),
} as const

/** It lets a client work out its project as the server would. */
export const projectRegistry = operation({ ...registryStep, render: () => "" })

/** The server that this machine is logged in to, whether or not its commands go there. */
export class LoggedInServer extends Context.Tag("orlop/LoggedInServer")<LoggedInServer, Effect.Effect<Server>>() {}

/**
 * Sends every operation to a server, and looks projects up there. Transactions fail, so that no command reads this
 * machine's database by mistake; `onOwnStore` reaches that on purpose.
 */
export const layerOnServer = (server: Server): Layer.Layer<Store | Projects, never, Store | Projects> =>
  Layer.effectContext(
    Effect.zipWith(Store, Projects, (own, projects) => {
      const dispatch = sendingBy(server.send)
      const refusal = Effect.failSync(
        () =>
          new StoreUnusable({
            message: server.isRelay
              ? "this command needs the database itself, which an agent's sandbox keeps out of reach; run it outside"
              : "this command needs the database itself, and yours is on a server; run it on that machine",
            hint: command`backend status`,
          }),
      )
      const replaced =
        own.server?.replaced ??
        Context.make(Store, own).pipe(Context.add(Projects, projects), Context.add(Dispatcher, inProcess))
      const store = { ...unusable(refusal), location: server.url ?? own.location, server: { ...server, replaced } }
      const read = (focus?: Focus) =>
        dispatch(registryStep, focus ? { focus } : {}).pipe(
          Effect.provideService(Projects, projects),
          Effect.mapError(
            (problem) => new (problem.errorClass === "unavailable" ? StoreBusy : StoreUnusable)(problemJson(problem)),
          ),
        )
      const refuse = () => refusal
      const writes = { write: refuse, create: refuse, update: refuse, addSource: refuse, bind: refuse }
      return Context.make(Store, store).pipe(
        Context.add(Projects, { ...lookupsIn(read), ...writes }),
        Context.add(Dispatcher, dispatch),
      )
    }),
  )
