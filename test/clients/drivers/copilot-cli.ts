import { readdirSync } from "node:fs"
import { join } from "node:path"

export const copilotCli = {
  name: "Copilot CLI",
  program: "copilot",
  agent: "copilot-cli",
  dollarsPerMillion: { input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 },
  fullContext: 195_000,
  cannotFork: true,
  unrecorded: [],

  env: ({ url }) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: "made-up",
    COPILOT_MODEL: "claude-sonnet-4-5",
  }),
  configure: () => {},

  args: (prompt, { resume, args = [] }) => [
    ...["--prompt", prompt, "--silent", "--allow-all", "--disable-builtin-mcps"],
    ...(resume ? [`--resume=${resume}`] : []),
    ...args,
  ],
  /** A machine has one session of it. */
  sessionId: (_, machine) =>
    readdirSync(join(machine.env.HOME, ".copilot/session-state")).find((name) => !name.startsWith(".")),

  purposeOf: ({ body, text }) => {
    if (text.includes("<checkpoint_title>") && JSON.stringify(body.messages.at(-1)).includes("summar"))
      return "compaction"
    return /You are the GitHub Copilot CLI/.test(JSON.stringify(body.system)) ? "main" : "subagent"
  },
  chores: { compaction: { say: "<overview>The work so far.</overview>" } },

  shell: (command) => ({ call: "bash", input: { command, description: "Run a command" } }),
  read: (path) => ({ call: "view", input: { path } }),
  write: (path, file_text) => ({ call: "create", input: { path, file_text } }),
  edit: (path, old_str, new_str) => ({ call: "edit", input: { path, old_str, new_str } }),
  subagent: (prompt, steps, answer) => ({
    call: "task",
    input: { name: "helper", description: "Help out", prompt, agent_type: "task", mode: "sync" },
    subagent: [...steps, { say: answer }],
  }),
}
