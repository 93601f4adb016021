// The Model Context Protocol, for a server that has tools and nothing else. Transports frame the messages.

import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { Redactor } from "../../contract/mod.ts"
import { didYouMean, nearMatches, problemJson, shownProblem } from "../../contract/mod.ts"
import type { Tool } from "../../harness/mod.ts"
import { version } from "../../platform/mod.ts"
import { inputSchemaOf } from "../json-schema.ts"
import {
  agreedVersion,
  type Failure,
  Fields,
  failing,
  isStateless,
  type Message,
  NO_SUCH_METHOD,
  type Reply,
  VERSIONS,
  versionFailure,
} from "./messages.ts"

const INSTRUCTIONS =
  "Orlop holds this project's tasks and memory. Call prime first. Call resolve before a piece of work, and record " +
  "what the next agent should know. A refusal is a normal answer: mend what `missing` lists, or follow its `hint`, " +
  "in which `orlop task claim` means the tool task_claim."

const Call = Schema.Struct({ name: Schema.String, arguments: Schema.optionalWith(Fields, { nullable: true }) })

const serverInfo = { name: "orlop", version }

/** Which tools are listed depends on the key, so no cache may share the list. */
const CACHING = { ttlMs: 300_000, cacheScope: "private" }

/** What `tools/list` says of a tool. */
export const definitionOf = ({ name, description, effect, schema, isShown }: Tool<unknown>) => ({
  name,
  description,
  inputSchema: inputSchemaOf(schema, isShown),
  // Without `openWorldHint: false`, Codex asks before every write, and cancels it when nobody is there to ask.
  annotations:
    effect === "reads" ? { readOnlyHint: true } : { destructiveHint: effect === "destroys", openWorldHint: false },
})

const resultOf = (value: unknown, isError: boolean) => ({
  content: [{ type: "text", text: JSON.stringify(value) }],
  ...(Predicate.isRecord(value) && { structuredContent: value }),
  isError,
})

const callTool = <R>(tools: ReadonlyArray<Tool<R>>, params: unknown): Effect.Effect<object, Failure, R | Redactor> => {
  if (!Schema.is(Schema.encodedSchema(Call))(params))
    return Effect.fail({ code: -32602, message: "give a tool's name, and its arguments as an object" })
  const tool = tools.find(({ name }) => name === params.name)
  if (!tool) {
    const near = nearMatches(
      params.name,
      tools.map(({ name }) => name),
    )
    return Effect.fail({ code: -32602, message: `there is no tool ${params.name}${didYouMean(near)}` })
  }
  return Effect.matchCauseEffect(tool.call(params.arguments ?? {}), {
    onSuccess: (answer) => Effect.succeed(resultOf(answer, false)),
    onFailure: (cause) => Effect.map(shownProblem(cause), (problem) => resultOf(problemJson(problem), true)),
  })
}

const outcomeOf = <R>(
  tools: ReadonlyArray<Tool<R>>,
  message: Message,
): Effect.Effect<object, Failure, R | Redactor> => {
  const { method, params } = message
  const stateless = isStateless(message)
  const offer = { capabilities: { tools: {} }, instructions: tools.length > 0 ? INSTRUCTIONS : undefined }
  if (method === "tools/call") return callTool(tools, params)
  if (method === "tools/list") return Effect.sync(() => ({ tools: tools.map(definitionOf), ...(stateless && CACHING) }))
  if (method === "server/discover") return Effect.succeed({ supportedVersions: VERSIONS, ...offer, ...CACHING })
  if (method === "initialize" && !stateless)
    return Effect.succeed({ protocolVersion: agreedVersion(message), serverInfo, ...offer })
  if (method === "ping" && !stateless) return Effect.succeed({})
  return Effect.fail({ code: NO_SUCH_METHOD, message: `there is no method ${method}` })
}

const STATELESS_RESULT = { resultType: "complete", _meta: { "io.modelcontextprotocol/serverInfo": serverInfo } }

/** Answers a request. A notification, which has no id, gets no answer. */
export const replyTo = <R>(
  tools: ReadonlyArray<Tool<R>>,
  message: Message,
): Effect.Effect<Reply | undefined, never, R | Redactor> => {
  const { id } = message
  if (id === undefined) return Effect.succeed(undefined)
  const failure = versionFailure(message)
  return Effect.match(failure ? Effect.fail(failure) : outcomeOf(tools, message), {
    onSuccess: (result): Reply => ({
      jsonrpc: "2.0",
      id,
      result: isStateless(message) ? { ...result, ...STATELESS_RESULT } : result,
    }),
    onFailure: (error) => failing(id, error),
  })
}
