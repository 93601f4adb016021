// To add an agent, write its file and list it here, under the name of its program.
import type { HookProtocol } from "../hooks/protocol.ts"
import { claude, claudeHooks } from "./claude.ts"
import { codex, codexHooks } from "./codex.ts"
import { cursor, cursorHooks } from "./cursor.ts"
import { gemini, geminiHooks } from "./gemini.ts"
import type { Harness } from "./harness.ts"
import { opencode, opencodeHooks } from "./opencode.ts"

export * from "./harness.ts"

export const harnesses = { claude, codex, cursor, opencode, gemini } satisfies Record<string, Harness>

export type AgentName = keyof typeof harnesses

/** The launcher uses these and never `harnesses`, so that its bundle leaves out the rest, and Effect with it. */
export const protocols: Readonly<Record<AgentName, HookProtocol>> = {
  claude: claudeHooks,
  codex: codexHooks,
  cursor: cursorHooks,
  opencode: opencodeHooks,
  gemini: geminiHooks,
}

export const AGENT_NAMES = Object.keys(protocols).filter((name): name is AgentName => name in protocols)

/** What is set up on a machine where no agent is found. */
export const DEFAULT_AGENT: AgentName = "claude"
