import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, Feedback, operation, withDefault } from "../../../contract/mod.ts"
import { Machine } from "../../../project/mod.ts"
import { allCommands, type Command } from "../../cli/tree.ts"
import { serveStdio } from "../../mcp/stdio.ts"
import { onThisMachine, toolSets, toolsOf } from "../../mcp/tools.ts"

const mcp = operation({
  path: "mcp",
  description: "offer Orlop's commands to an agent as MCP tools, over stdin and stdout",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    tools: withDefault(Schema.Literal(...toolSets), "core", "core is the everyday dozen, which costs few tokens"),
  }),
  output: Schema.Struct({ tools: Schema.Int }),
  errors: [],
  run: (input) =>
    Effect.gen(function* () {
      const tools = toolsOf(yield* allCommands, input.tools, onThisMachine)
      if ((yield* Machine).interactive)
        yield* (yield* Feedback).note(
          `Waiting for MCP messages on stdin; Ctrl-C stops it.\nYour agent starts this itself, after: ${command`setup --mcp`}`,
        )
      yield* serveStdio(tools)
      return { tools: tools.length }
    }),
  render: () => "",
})

export const commands: ReadonlyArray<Command> = [mcp]
