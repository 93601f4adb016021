import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, Feedback, operation, optional, toggle, withDefault } from "../../../contract/mod.ts"
import {
  agentFolderAt,
  inAgentFolder,
  requireAgentFolder,
  type ToolSet,
  toolSets,
  toolsOf,
} from "../../../harness/mod.ts"
import { Machine } from "../../../platform/mod.ts"
import { allCommands } from "../../cli/commands.ts"
import { onThisMachine } from "../../mcp/local.ts"
import { serveStdio } from "../../mcp/stdio.ts"
import { serveRelay } from "../relay/server.ts"

const serveTools = (set: ToolSet, folder: string | undefined) =>
  Effect.gen(function* () {
    const agentFolder = yield* agentFolderAt(folder)
    const tools = toolsOf(yield* allCommands, set, (offered) => {
      const { schema, run } = onThisMachine(offered)
      return { schema, run: (args) => Effect.zipRight(requireAgentFolder(agentFolder, offered), run(args)) }
    })
    yield* inAgentFolder(agentFolder)(serveStdio(tools))
    return tools.length
  })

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
  run: (input) =>
    Effect.gen(function* () {
      if ((yield* Machine).interactive)
        yield* (yield* Feedback).note(
          `Waiting for MCP messages on stdin; Ctrl-C stops it.\nYour agent starts this itself, after: ${command`setup --mcp`}`,
        )
      if (!input.relay) return { tools: yield* serveTools(input.tools, input.folder) }
      yield* Effect.raceFirst(serveStdio<never>([]), serveRelay)
      return { tools: 0 }
    }),
  render: () => "",
})
