import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, type ServedOn } from "../../contract/mod.ts"
import { Ids } from "../../store/mod.ts"
import { admit, denialOf, serveAdmitted } from "../../team/mod.ts"
import { clientIn, readMessage, replyTo } from "../mcp/protocol.ts"
import { toolSets, toolsOf } from "../mcp/tools.ts"
import type { Serving } from "./calls.ts"
import { answerOf, json, readText, responseOf } from "./messages.ts"
import type { Route } from "./route.ts"

const SESSION = "mcp-session-id"

const Options = Schema.Struct({
  tools: Schema.optionalWith(Schema.Literal(...toolSets), { default: () => "core" }),
  project: Schema.optional(Schema.String),
  as: Schema.optional(Schema.String.pipe(Schema.pattern(/^\P{Cc}{1,100}$/u))),
})

/**
 * MCP's streamable HTTP transport, with one JSON answer to each request. The session id is only a name for the agent
 * beneath its key's, so a server keeps nothing, and any of several can answer.
 */
export const mcpRoute = <R>(operations: ReadonlyArray<ServedOn<R>>): Route<Serving<R> | Ids> => ({
  method: "POST",
  path: "/mcp",
  handle: ({ request, url, ...visit }) =>
    Effect.gen(function* () {
      const { key, registry } = yield* visit.pass
      const options = yield* Effect.mapError(
        Schema.decodeUnknown(Options, { onExcessProperty: "error" })(Object.fromEntries(url.searchParams)),
        () => new BadUsage({ message: "the URL of /mcp takes tools=core or tools=all, project=NAME and as=NAME" }),
      )
      const message = readMessage(yield* readText(request))
      if (Either.isLeft(message)) return json(message.left, 400)

      const session = request.headers.get(SESSION)?.match(/^[a-z0-9-]{1,40}$/)?.[0]
      const visitor = {
        key,
        registry,
        project: options.project,
        actor: options.as ?? (session && `${key.name}/${session}`),
        via: "mcp",
      }
      const isListing = message.right.method === "tools/list"
      // A tool that the key may not use is not listed, but calling it still says why.
      const offered = operations.filter((operation) => !isListing || !denialOf(key, operation))
      const tools = toolsOf(offered, options.tools, (operation) => ({
        schema: operation.input,
        run: (input) => Effect.flatMap(admit(visitor, operation), (admission) => serveAdmitted(admission, input)),
      }))
      const reply = yield* replyTo(tools, message.right)
      if (!reply) return new Response(null, { status: 202 })
      const client = clientIn(message.right)
      return responseOf(answerOf(reply), client ? { [SESSION]: `${client}-${yield* (yield* Ids).hex(8)}` } : {})
    }),
})
