import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, type ServedOn } from "../../contract/mod.ts"
import { toolSets, toolsOf } from "../../harness/mod.ts"
import { focusOfCaller } from "../../project/mod.ts"
import { Ids } from "../../store/mod.ts"
import { admit, denialOf, serveAdmitted } from "../../team/mod.ts"
import {
  BATCHING_VERSION,
  clientIn,
  failing,
  isStateless,
  type Message,
  NO_SUCH_METHOD,
  receive,
  unsupported,
} from "../mcp/messages.ts"
import { replyTo } from "../mcp/protocol.ts"
import type { Serving } from "./calls.ts"
import { closingOf, isAbandonable, makeCancellations, until } from "./leaving.ts"
import { requestFailure, VERSION_HEADER } from "./mcp-headers.ts"
import { answerOf, json, readText, responseOf } from "./messages.ts"
import type { Route } from "./route.ts"

const SESSION = "mcp-session-id"

const accepted = () => new Response(null, { status: 202 })

const Options = Schema.Struct({
  tools: Schema.optionalWith(Schema.Literal(...toolSets), { default: () => "core" }),
  project: Schema.optional(Schema.String),
  as: Schema.optional(Schema.String.pipe(Schema.pattern(/^\P{Cc}{1,100}$/u))),
})

/**
 * MCP's streamable HTTP transport, with one JSON answer to each request. The session id is only a name for the agent
 * beneath its key's, so a server keeps nothing, and any of several can answer.
 */
export const mcpRoute = <R>(
  operations: ReadonlyArray<ServedOn<R>>,
  cancellations = makeCancellations(),
): Route<Serving<R> | Ids> => ({
  method: "POST",
  path: "/mcp",
  handle: ({ request, url, ...visit }) =>
    Effect.gen(function* () {
      const project = url.searchParams.getAll("project").at(-1)
      const { key, registry } = yield* visit.pass(focusOfCaller(project, undefined))
      const options = yield* Effect.mapError(
        Schema.decodeUnknown(Options, { onExcessProperty: "error" })(Object.fromEntries(url.searchParams)),
        () => new BadUsage({ message: "the URL of /mcp takes tools=core or tools=all, project=NAME and as=NAME" }),
      )
      const session = request.headers.get(SESSION)?.match(/^[a-z0-9-]{1,40}$/)?.[0]
      const answer = (message: Message) => {
        const actor = options.as ?? (session && !isStateless(message) ? `${key.name}/${session}` : undefined)
        // With no session, nothing tells the agents of one key apart but a name that they give.
        const shared = actor === undefined || undefined
        const visitor = { key, registry, project, actor, shared, via: "mcp" }
        const callNamed = (id: unknown) => JSON.stringify([key.id, session, options.as, id])
        if (message.method === "notifications/cancelled") cancellations.cancel(callNamed(message.params?.requestId))
        const leaving = Effect.suspend(() => Effect.race(closingOf(request), cancellations.of(callNamed(message.id))))
        // A tool that the key may not use is not listed, but calling it still says why.
        const offered = operations.filter((operation) => message.method !== "tools/list" || !denialOf(key, operation))
        const tools = toolsOf(offered, options.tools, (operation) => ({
          schema: operation.input,
          showsActor: shared,
          run: (input) => {
            const work = Effect.flatMap(admit(visitor, operation), (admission) => serveAdmitted(admission, input))
            return isAbandonable(operation) ? until(leaving, work) : work
          },
        }))
        return replyTo(tools, message)
      }

      // The header came after this version, so its absence stands for it.
      const version = request.headers.get(VERSION_HEADER) ?? BATCHING_VERSION
      const received = receive(yield* readText(request), version)
      const unknown = unsupported(version)
      if (unknown) return json(failing("message" in received ? received.message.id : null, unknown), 400)
      if ("refusal" in received) return json(received.refusal, 400)
      if ("batch" in received) {
        const all = yield* Effect.forEach(received.batch, Either.match({ onLeft: Effect.succeed, onRight: answer }))
        const replies = all.filter((reply) => reply !== undefined)
        return replies.length > 0 ? json(replies) : accepted()
      }

      const { message } = received
      const failure = requestFailure(request.headers, message)
      if (failure) return json(failing(message.id, failure), 400)
      const reply = yield* answer(message)
      if (!reply) return accepted()
      if (isStateless(message)) return json(reply, "error" in reply && reply.error.code === NO_SUCH_METHOD ? 404 : 200)
      if (message.method !== "initialize") return json(reply)
      return responseOf(answerOf(reply), { [SESSION]: `${clientIn(message)}-${yield* (yield* Ids).hex(8)}` })
    }),
})
