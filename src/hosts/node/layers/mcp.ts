import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { inAgentFolder, localTools, McpHost } from "../../../harness/mod.ts"
import { allCommands, type Commands } from "../../cli/commands.ts"
import { Terminal } from "../../cli/terminal.ts"
import { serveStdio } from "../../mcp/stdio.ts"
import type { Core } from "../core.ts"
import { serveRelay } from "../relay/server.ts"
import { nodeTerminal } from "../terminal.ts"

const mcpHost = Effect.map(Effect.context<Core | Commands | Terminal>(), (host): McpHost["Type"] => ({
  serveTools: (set, folder) =>
    Effect.flatMap(allCommands, (commands) => {
      const tools = localTools(commands, set, folder)
      return Effect.as(inAgentFolder(folder)(serveStdio(tools)), tools.length)
    }).pipe(Effect.provide(host)),
  serveRelay: Effect.provide(Effect.raceFirst(serveStdio<never>([]), serveRelay), host),
}))

/** A library has no `Terminal`, so there it is the process's own. */
const terminal = Effect.orElseSucceed(Effect.serviceOptional(Terminal), nodeTerminal)

export const layer: Layer.Layer<McpHost, never, Core | Commands> = Layer.effect(
  McpHost,
  Effect.provideServiceEffect(mcpHost, Terminal, terminal),
)
