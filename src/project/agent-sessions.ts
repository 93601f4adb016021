// How an agent's commands know its session. Every command needs this, so it is apart from the agent's own file in
// `harness/agents/`. The launcher bundles it, so it imports only types.
import type { Machine } from "../platform/mod.ts"

interface SessionVariables {
  /** Holds the session's id. */
  readonly variable: string
  /** Where a subagent has an id of its own in the first, this holds the session that it is a part of. */
  readonly parentVariable?: string
  /**
   * One that all of the agent's commands have, if some do not get the first. Its hooks then note the session of its
   * process, for those commands to look up.
   */
  readonly marker?: string
}

export const AGENT_SESSIONS: Readonly<Record<string, SessionVariables>> = {
  claude: { variable: "CLAUDE_CODE_SESSION_ID" },
  codex: { variable: "CODEX_THREAD_ID", parentVariable: "CODEX_SESSION_ID" },
  // Orlop's plugin gives the shell its session, but an MCP server outlives sessions.
  opencode: { variable: "OPENCODE_SESSION_ID", marker: "OPENCODE" },
  // Only hooks get it. To rewrite a command so that it does would break the user's rules for what may run.
  gemini: { variable: "GEMINI_SESSION_ID", marker: "GEMINI_CLI" },
}

/** Each is set only in the commands that an agent runs. */
const agentMarks = (): ReadonlyArray<string> => [
  ...Object.values(AGENT_SESSIONS).flatMap(({ variable, parentVariable, marker }) =>
    [variable, parentVariable ?? [], marker ?? []].flat(),
  ),
  ...["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CURSOR_AGENT", "ORLOP_ENGINE_RUN"],
]

export const isAgentOn = (machine: Machine["Type"]): boolean =>
  agentMarks().some((name) => machine.env[name]) ||
  // Claude Code's editor extensions set this one in a person's terminals too.
  (machine.env.CLAUDECODE !== undefined && !machine.interactive)
