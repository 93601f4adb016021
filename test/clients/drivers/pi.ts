import { join } from "node:path"

export const pi = {
  name: "Pi",
  program: "pi",
  agent: "pi",
  needsNewerNode: true,
  dollarsPerMillion: { input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 },
  fullContext: 195_000,
  unrecorded: [],

  env: () => ({ PI_OFFLINE: "1" }),
  configure: (machine) => {
    const scripted = {
      api: "anthropic-messages",
      baseUrl: machine.model.url,
      apiKey: "made-up",
      models: [{ id: "claude-sonnet-4-5", contextWindow: 200_000 }],
    }
    const settings = {
      defaultProvider: "scripted",
      defaultModel: "claude-sonnet-4-5",
      compaction: { keepRecentTokens: 1 },
    }
    machine.write(join(machine.env.HOME, ".pi/agent/models.json"), JSON.stringify({ providers: { scripted } }))
    machine.write(join(machine.env.HOME, ".pi/agent/settings.json"), JSON.stringify(settings))
  },

  args: (prompt, { resume, fork, args = [] }) => [
    ...["--mode", "json", "--print", prompt],
    ...(resume ? ["--session", resume] : []),
    ...(fork ? ["--fork", fork] : []),
    ...args,
  ],
  sessionId: ({ stdout }) => JSON.parse(stdout.split("\n")[0]).id,

  purposeOf: ({ body }) => (body.tools?.length ? "main" : "compaction"),
  chores: { compaction: { say: "The work so far." } },

  shell: (command) => ({ call: "bash", input: { command } }),
  read: (path) => ({ call: "read", input: { path } }),
  write: (path, content) => ({ call: "write", input: { path, content } }),
  edit: (path, oldText, newText) => ({ call: "edit", input: { path, edits: [{ oldText, newText }] } }),
}
