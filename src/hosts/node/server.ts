import { createServer, type Server } from "node:http"
import { getRequestListener } from "@hono/node-server"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { messageOf } from "../../contract/mod.ts"
import { type Address, CannotListen } from "../../daemon/mod.ts"
import { Store } from "../../store/mod.ts"
import { type Handler, type HandlerOptions, makeHandler } from "../http/handler.ts"
import { asServer, servedCommands } from "./serving.ts"

/** Within the time that a stopped command has to tidy up. */
const DRAIN_MS = 2000
/** Longer than proxies keep an idle connection, so that none sends on one that is being closed. */
const KEEP_ALIVE_MS = 75_000

const REASONS: Readonly<Record<string, string>> = {
  EADDRINUSE: "the port is in use; choose another with --port",
  EACCES: "you may not use that port; choose one above 1023 with --port",
  EADDRNOTAVAIL: "this machine has no such address",
}

/** Lets the requests under way finish, for a while. */
const close = (server: Server) =>
  Effect.async<void>((resume) => {
    server.close(() => resume(Effect.void))
    const sweeper = setInterval(() => server.closeIdleConnections(), 20)
    const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS)
    server.once("close", () => [sweeper, deadline].forEach(clearTimeout))
  })

/** Serves a handler until the scope closes, and gives the address that it got. */
export const listen = (handler: Handler, { host, port }: Address) =>
  Effect.async<Server, CannotListen>((resume) => {
    const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, getRequestListener(handler))
    server.once("error", (error) => {
      const why = (Predicate.hasProperty(error, "code") && REASONS[String(error.code)]) || messageOf(error)
      resume(new CannotListen({ message: `cannot listen on ${host}:${port}: ${why}` }))
    })
    server.listen(port, host, () => resume(Effect.succeed(server)))
  }).pipe(
    Effect.acquireRelease(close),
    Effect.map((server) => {
      const bound = server.address()
      const taken = Predicate.isObject(bound) ? bound.port : port
      return { url: `http://${host.includes(":") ? `[${host}]` : host}:${taken}`, host, port: taken }
    }),
  )

type Extras<R> = Omit<HandlerOptions<never, R>, "operations">

/** Every command that is not local only. */
export const nodeHandler = <R = never>(extras: Extras<R> = {}) =>
  Effect.gen(function* () {
    yield* (yield* Store).migrate
    return yield* makeHandler({ ...extras, operations: yield* servedCommands })
  }).pipe(asServer)

/** Runs the server until the scope closes. `extras` mounts further routes and credentials. */
export const startServer = <R = never>(address: Address, extras: Extras<R> = {}) =>
  Effect.flatMap(nodeHandler({ ...extras, hosts: [address.host, ...(extras.hosts ?? [])] }), (handler) =>
    listen(handler, address),
  )
