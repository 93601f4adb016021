import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, Feedback, operation, optional, toggle, withDefault } from "../../contract/mod.ts"
import { Machine } from "../../platform/mod.ts"
import { agentFolderAt } from "./callers.ts"
import { McpHost } from "./host.ts"
import { toolSets } from "./tools.ts"

export const mcp = operation({
  path: "mcp",
  description: "offer Orlop's commands to an agent as MCP tools, over stdin and stdout",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    tools: withDefault(Schema.Literal(...toolSets), "core", "core is the everyday dozen, which costs few tokens"),
    folder: optional(Schema.String, "the agent's workspace (default: the current folder)"),
    relay: toggle("offer no tools, and carry out the orlop commands that an agent runs in its sandbox"),
  }),
  output: Schema.Struct({ tools: Schema.Int }),
  errors: [],
  run: Effect.fnUntraced(function* (input) {
    if ((yield* Machine).interactive)
      yield* (yield* Feedback).note(
        `Waiting for MCP messages on stdin; Ctrl-C stops it.\nYour agent starts this itself, after: ${command`setup --mcp`}`,
      )
    const { serveTools, serveRelay } = yield* McpHost
    if (input.relay) return yield* Effect.as(serveRelay, { tools: 0 })
    return { tools: yield* serveTools(input.tools, yield* agentFolderAt(input.folder)) }
  }),
  render: () => "",
})
