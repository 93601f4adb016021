// Codex runs an agent's commands in a sandbox, and its MCP servers outside.
import * as Schema from "effect/Schema"
import { variableOf } from "../../project/mod.ts"
import { taskSettings } from "../../task/mod.ts"
import { traceSettings, transcriptVariables } from "../../trace/mod.ts"
import { STORE_VARIABLES } from "../edits/mcp.ts"
import { withoutShell } from "../platform.ts"
import { relayFoldersIn } from "../sandbox/folders.ts"
import { relayServerEdit, writableRootEdit } from "./codex-config.ts"
import type { Connection, McpCaller, Site } from "./harness.ts"

/** Codex gives a server only the variables that its entry names. These choose the store, and which transcripts are read. */
export const serverVariables = (): ReadonlyArray<string> => [
  ...STORE_VARIABLES,
  ...new Set([...transcriptVariables(), "XDG_CONFIG_HOME", "XDG_DATA_HOME"]),
  ...[...taskSettings, ...traceSettings].map(variableOf),
]

/** They name this machine's folders, so a repository's settings get none. */
export const sandboxConnections = (
  { root, folder, machine: { home }, join }: Site,
  launcher: ReadonlyArray<string>,
): ReadonlyArray<Connection> => {
  if (root !== null) return []
  const words = withoutShell([...launcher, "mcp", "--relay"])
  // The relay belongs to the home whose folder the sandbox may write, whatever Codex is started with.
  const variables = serverVariables().filter((name) => name !== "ORLOP_HOME")
  const edits = [writableRootEdit(relayFoldersIn(home, join).requests), relayServerEdit({ words, home, variables })]
  return edits.map((edit) => ({ part: "sandbox", file: join(folder, "config.toml"), edit }))
}

const Meta = Schema.Struct({
  "x-codex-turn-metadata": Schema.Struct({
    session_id: Schema.optional(Schema.String),
    thread_id: Schema.optional(Schema.String),
    sandbox: Schema.optional(Schema.Unknown),
  }),
})

/** A call that does not say that it has no sandbox is taken to have one. */
export const mcpCaller = (meta: unknown): McpCaller | undefined => {
  if (!Schema.is(Meta)(meta)) return undefined
  const { session_id, thread_id, sandbox } = meta["x-codex-turn-metadata"]
  return { variables: { CODEX_SESSION_ID: session_id, CODEX_THREAD_ID: thread_id }, isSandboxed: sandbox !== "none" }
}
