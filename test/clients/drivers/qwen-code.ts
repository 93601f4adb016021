import { join } from "node:path"

export const qwenCode = {
  name: "Qwen Code",
  program: "qwen",
  agent: "qwen-code",
  needsNewerNode: true,
  dollarsPerMillion: { input: 2.5, cacheRead: 0.25, output: 15 },
  fullContext: 170_000,
  unrecorded: [],

  env: ({ url }) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "made-up", OPENAI_MODEL: "gpt-5.4" }),
  configure: (machine) => {
    const settings = {
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      security: { auth: { selectedType: "openai" } },
      model: { generationConfig: { contextWindowSize: 200_000 } },
    }
    machine.write(join(machine.env.HOME, ".qwen/settings.json"), JSON.stringify(settings))
  },

  args: (prompt, { resume, fork, args = [] }) => [
    ...["--yolo", "--output-format", "json", "--prompt", prompt],
    ...((resume ?? fork) ? ["--resume", resume ?? fork] : []),
    ...(fork ? ["--fork-session"] : []),
    ...args,
  ],
  sessionId: ({ stdout }) => JSON.parse(stdout).at(-1).session_id,

  purposeOf: ({ body }) => {
    const [first, last] = [JSON.stringify(body.messages[0]), JSON.stringify(body.messages.at(-1))]
    if (/state_snapshot/.test(first + last) && !/"role":"tool"/.test(last) && /analysis/.test(last)) return "compaction"
    if (/You are Qwen Code/.test(first)) return "main"
    return /memory/i.test(first.slice(0, 400)) ? "memory" : "subagent"
  },
  chores: {
    compaction: { say: "<state_snapshot>The work so far.</state_snapshot>" },
    memory: { say: "Nothing to keep." },
  },

  shell: (command) => ({ call: "run_shell_command", input: { command } }),
  read: (file_path) => ({ call: "read_file", input: { file_path } }),
  write: (file_path, content) => ({ call: "write_file", input: { file_path, content } }),
  edit: (file_path, old_string, new_string) => ({ call: "edit", input: { file_path, old_string, new_string } }),
  subagent: (prompt, steps, answer) => ({
    call: "agent",
    input: { description: "Help out", prompt, subagent_type: "general-purpose", run_in_background: false },
    subagent: [...steps, { say: answer }],
  }),
}
