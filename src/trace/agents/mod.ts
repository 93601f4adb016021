import type { Agent } from "../convert/agent.ts"
import { atif } from "./atif.ts"
import { claudeCode } from "./claude-code/mod.ts"
import { codex } from "./codex/mod.ts"
import { type Format, format } from "./format.ts"
import { geminiCli } from "./gemini-cli/mod.ts"
import { opencode } from "./opencode/mod.ts"

/** Always loaded: Orlop also starts these agents, and meters them as they work. */
export const coreAgents: ReadonlyArray<Agent> = [atif, opencode, geminiCli, codex, claudeCode]

// biome-ignore format: a line for each agent
/** Every transcript format, in the order in which a file is tried against them. */
export const formats: ReadonlyArray<Format> = [
  ...coreAgents.map((agent) => ({ name: agent.name, shortName: agent.shortName, variables: agent.variables, load: async () => agent })),
  format("copilot-cli", ["$COPILOT_HOME/session-state | ~/.copilot/session-state"], () => import("./copilot-cli.ts"), "copilot"),
  format("vscode-copilot", ["VSCODE/workspaceStorage", "VSCODE/globalStorage/emptyWindowChatSessions"], () => import("./vscode-copilot.ts")),
  format("cursor", ["$CURSOR_DATA_DIR/projects | ~/.cursor/projects", "APPS/Cursor/User/globalStorage/state.vscdb"], () => import("./cursor/mod.ts")),
  format("pi", ["$PI_CODING_AGENT_SESSION_DIR | $PI_CODING_AGENT_DIR/sessions | ~/.pi/agent/sessions"], () => import("./pi.ts")),
  format("qwen-code", ["$QWEN_RUNTIME_DIR/projects | $QWEN_HOME/projects | ~/.qwen/projects"], () => import("./qwen-code.ts"), "qwen"),
  format("droid", ["~/.factory/sessions", "$FACTORY_HOME_OVERRIDE/.factory/sessions", "$FACTORY_DIR/sessions"], () => import("./droid.ts")),
  format("goose", ["$GOOSE_PATH_ROOT/data/sessions | $XDG_DATA_HOME/goose/sessions | ~/.local/share/goose/sessions", "APPS/Block/goose/data/sessions"], () => import("./goose/mod.ts")),
  format("kilo", ["$KILO_DB | $XDG_DATA_HOME/kilo/$KILO_DB | ~/.local/share/kilo/$KILO_DB | $XDG_DATA_HOME/kilo | ~/.local/share/kilo"], () => import("./kilo.ts")),
  format("kimi", ["$KIMI_CODE_HOME/sessions | ~/.kimi-code/sessions", "$KIMI_SHARE_DIR/sessions | ~/.kimi/sessions"], () => import("./kimi.ts"), "kimi-code"),
  format("roo-code", ["VSCODE/globalStorage/rooveterinaryinc.roo-cline/tasks"], () => import("./roo-code.ts"), "roo"),
  format("kilo-code", ["VSCODE/globalStorage/kilocode.kilo-code/tasks"], () => import("./kilo-code.ts")),
  format("cline", ["VSCODE/globalStorage/saoudrizwan.claude-dev/tasks", "$CLINE_DATA_DIR/tasks | $CLINE_DIR/data/tasks | ~/.cline/data/tasks", "$CLINE_SESSION_DATA_DIR | $CLINE_DATA_DIR/sessions | $CLINE_DIR/data/sessions | ~/.cline/data/sessions"], () => import("./cline/mod.ts")),
  format("amp", ["$XDG_DATA_HOME/amp/threads | ~/.local/share/amp/threads"], () => import("./amp.ts")),
]

/** What a file is taken for when nothing tells. */
export const usualAgent: Agent = claudeCode

export const FORMAT_NAMES: ReadonlyArray<string> = formats.map(({ name }) => name)

/** What is said of a file in any other format, after its name. */
export const NOT_READ = `is in no format that Orlop reads: ${FORMAT_NAMES.join(", ")}`

/** The variables that say where transcripts are, which a process with another environment must be given. */
export const transcriptVariables = (): ReadonlyArray<string> =>
  [...new Set(formats.flatMap(({ variables = [] }) => variables))].sort()

/** An agent's name as the corpus has it, from any way of typing it. */
export const agentName = (typed: string): string => {
  const name = typed.trim().toLowerCase()
  return formats.find(({ shortName }) => shortName === name)?.name ?? name
}

/** The readers of these agents, or of all. A name that has none is passed over. */
export const loadAgents = (names: ReadonlyArray<string> = FORMAT_NAMES): Promise<ReadonlyArray<Agent>> =>
  Promise.all(formats.filter(({ name }) => names.includes(name)).map((each) => each.load()))

export const loadAgent = async (name: string): Promise<Agent | undefined> => (await loadAgents([name]))[0]
