// The `McpHost` on Node.
import * as Effect from "effect/Effect"
import { type AgentFolder, localTools, type Tool, type ToolSet } from "../../harness/mod.ts"
import { allCommands } from "../cli/commands.ts"
import { Terminal } from "../cli/terminal.ts"
import { serveStdio } from "../mcp/stdio.ts"
import { serveRelay } from "./relay/server.ts"
import { nodeTerminal } from "./terminal.ts"

/** A library has no `Terminal`, so there it is the process's own. */
const terminal = Effect.orElseSucceed(Effect.serviceOptional(Terminal), nodeTerminal)

const serve = <R>(tools: ReadonlyArray<Tool<R>>) => Effect.provideServiceEffect(serveStdio(tools), Terminal, terminal)

export const serveTools = (set: ToolSet, folder: AgentFolder) =>
  Effect.flatMap(allCommands, (commands) => {
    const tools = localTools(commands, set, folder)
    return Effect.as(serve(tools), tools.length)
  })

export const serveNoTools = Effect.raceFirst(serve<never>([]), serveRelay)
