import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as Runtime from "effect/Runtime"
import { ParentSpan } from "effect/Tracer"
import {
  didYouMean,
  type Fault,
  Feedback,
  NotFound,
  nearMatches,
  type Problem,
  problemJson,
  Redactor,
  type ServedOn,
  shownProblem,
  Usage,
} from "../../contract/mod.ts"
import { version } from "../../platform/mod.ts"
import { type Focus, Settings } from "../../project/mod.ts"
import { type Ids, Store } from "../../store/mod.ts"
import type { Credentials } from "../../team/mod.ts"
import { HEADERS, hostnameIn, makeAuthenticator, serverHosts, strangerIn } from "../../team/mod.ts"
import type { Serving } from "./calls.ts"
import { mcpRoute } from "./mcp-route.ts"
import { answerOf, json, refusalOf, responseOf } from "./messages.ts"
import { openApiOf } from "./openapi.ts"
import { operationRoute } from "./operation-route.ts"
import type { Route } from "./route.ts"
import { webhookRoute } from "./webhook-route.ts"

class NoSuchRoute extends NotFound("no_such_route") {}
class WrongMethod extends Usage("wrong_method") {}

export type Handler = (request: Request) => Promise<Response>

export interface HandlerOptions<R, RouteR = never> {
  /** Those that are local only are left out. */
  readonly operations: ReadonlyArray<ServedOn<R>>
  readonly routes?: ReadonlyArray<Route<RouteR>> | undefined
  readonly credentials?: Credentials | undefined
  /** Names to answer to, besides those of the `server.hosts` setting. */
  readonly hosts?: ReadonlyArray<string> | undefined
}

type Own = Settings | Redactor | Feedback | Ids

const health: Route<Store> = {
  method: "GET",
  path: "/healthz",
  handle: () =>
    Effect.match(
      Effect.flatMap(Store, (store) => store.read(Effect.void)),
      { onSuccess: () => json({ ok: true, version }), onFailure: ({ _tag }) => json({ ok: false, error: _tag }, 503) },
    ),
}

const openApi = (operations: ReadonlyArray<ServedOn<unknown>>): Route => {
  let document: ReturnType<typeof answerOf> | undefined
  const handle = () => {
    document ??= answerOf(openApiOf(operations))
    return Effect.succeed(responseOf(document))
  }
  return { method: "GET", path: "/openapi.json", handle }
}

const routerOf = <R>(routes: ReadonlyArray<Route<R>>) => {
  const exact = new Map<string, ReadonlyArray<Route<R>>>()
  for (const route of routes) exact.set(route.path, [...(exact.get(route.path) ?? []), route])
  const open = routes.filter(({ path }) => path.endsWith("*"))
  return (pathname: string) => exact.get(pathname) ?? open.filter(({ path }) => pathname.startsWith(path.slice(0, -1)))
}

/** A web-standard fetch handler for some operations. It runs on the services that it was made with. */
export const makeHandler = Effect.fnUntraced(function* <R, RouteR = never>(
  options: HandlerOptions<R, RouteR>,
): Effect.fn.Return<Handler, Fault, Serving<R> | RouteR | Own> {
  const served = options.operations.filter(({ localOnly }) => !localOnly)
  const routes: ReadonlyArray<Route<Serving<R> | RouteR | Own>> = [
    health,
    openApi(served),
    mcpRoute(served),
    webhookRoute,
    ...served.map(operationRoute),
    ...(options.routes ?? []),
  ]
  const routesAt = routerOf(routes)
  const names = new Set([...(options.hosts ?? []), ...(yield* (yield* Settings).get(serverHosts))].map(hostnameIn))
  const authenticate = yield* makeAuthenticator(options.credentials)
  const { warn } = yield* Feedback

  const dispatch = (request: Request, url: URL): Effect.Effect<Response, Problem, Serving<R> | RouteR | Own> => {
    const stranger = strangerIn(request, url, names)
    if (stranger) return stranger
    const found = routesAt(url.pathname)
    const route = found.find(({ method }) => method === (request.method === "HEAD" ? "GET" : request.method))
    const pass = (focus: Focus) => Effect.suspend(() => authenticate(request, focus))
    if (route) return route.handle({ request, url, pass, key: Effect.map(pass({}), ({ key }) => key) })
    if (found.length === 0) {
      const near = nearMatches(
        url.pathname,
        routes.map(({ path }) => path),
        1,
      )
      return new NoSuchRoute({ message: `this server does not offer ${url.pathname}${didYouMean(near)}` })
    }
    const allow = found.map(({ method }) => method).join(", ")
    const wrong = new WrongMethod({ message: `${url.pathname} takes ${allow}` })
    return Effect.succeed(responseOf(answerOf(problemJson(wrong), 405), { allow }))
  }

  const respond = (request: Request) => {
    const url = new URL(request.url)
    return Effect.catchAllCause(
      Effect.suspend(() => dispatch(request, url)),
      (cause) =>
        Effect.flatMap(shownProblem(cause), (problem) => {
          const logged = problem.errorClass === "failed" ? warn(`${url.pathname}: ${problem.message}`) : Effect.void
          return Effect.as(logged, responseOf(refusalOf(problem, request.headers.has(HEADERS.whole))))
        }),
    )
  }

  // A write with a receipt runs inside one transaction, which cannot wait for the rules to load.
  yield* (yield* Redactor).load
  // Each request begins a trace of its own, and does not join that of the command which started the server.
  const apart = Effect.locallyWith(FiberRef.currentContext, Context.omit(ParentSpan))
  const runtime = yield* apart(Effect.runtime<Serving<R> | RouteR | Own>())
  const forRequests = Context.make(Feedback, Feedback.silent)
  const run = Runtime.runPromise(Runtime.updateContext(runtime, (context) => Context.merge(context, forRequests)))
  return (request) => run(respond(request))
})
