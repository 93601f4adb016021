import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Fault } from "../../contract/mod.ts"
import type { AgentFolder } from "./callers.ts"
import type { ToolSet } from "./tools.ts"

/** MCP over this process's stdin and stdout. Each of these ends when stdin closes. */
export class McpHost extends Context.Tag("orlop/McpHost")<
  McpHost,
  {
    /** Offers the catalogue's tools to an agent that works in a folder, and gives their number. */
    readonly serveTools: (set: ToolSet, folder: AgentFolder) => Effect.Effect<number>
    /** Offers no tools, and answers the calls that an agent leaves from its sandbox. */
    readonly serveRelay: Effect.Effect<void, Fault>
  }
>() {}
