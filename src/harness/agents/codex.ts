import * as Effect from "effect/Effect"
import { field, unpacked } from "../../platform/plain-json.ts"
import { hooksEdit } from "../edits/hooks.ts"
import { mcpTableEdit } from "../edits/mcp.ts"
import { additionalContext, type HookProtocol } from "../hooks/protocol.ts"
import { nativeShell } from "../platform.ts"
import { codexHeadless } from "./codex-headless.ts"
import { codexObstacles } from "./codex-obstacles.ts"
import { mcpCaller, sandboxConnections, serverVariables } from "./codex-sandbox.ts"
import type { Harness } from "./harness.ts"

export const codexHooks: HookProtocol = {
  name: "codex",
  events: [
    { event: "SessionStart", moment: "start" },
    { event: "PreToolUse", moment: "before_tool", matcher: "Edit|Write|Bash" },
    { event: "PostToolUse", moment: "after_tool", matcher: "Bash" },
  ],
  loads: { files: ["AGENTS.override.md", "AGENTS.md"], firstOnly: true, mostBytes: 32_768 },
  tellsAt: "before_tool",
  reply: additionalContext,
  // The rollout has the command's record by the time that its hook runs. A subagent's event names its own rollout.
  exitCodeIn: (rolloutEnd, callId) =>
    rolloutEnd
      .split("\n")
      .filter((line) => line.includes(callId))
      .map((line) => field(unpacked(line), "payload"))
      .map((payload) => field(payload, "item") ?? payload)
      .filter((item) => (field(item, "call_id") ?? field(item, "id")) === callId)
      .map((item) => field(item, "exit_code"))
      .findLast((code) => typeof code === "number"),
}

export const codex: Harness = {
  title: "Codex",
  aliases: [],
  transcripts: "codex",
  userFolder: (env) => env.CODEX_HOME ?? "~/.codex",
  projectFolder: ".codex",
  skills: ({ root, machine, join }) => join(root ?? machine.userHome, ".agents", "skills"),
  instructions: "AGENTS.md",
  mcpCaller,
  connections: (site, launcher) => {
    const { folder, machine, join } = site
    const hooks = hooksEdit(codexHooks, launcher, { shell: nativeShell(machine.env) })
    return Effect.succeed([
      { part: "hooks", file: join(folder, "hooks.json"), edit: hooks },
      ...sandboxConnections(site, launcher),
      { part: "mcp", file: join(folder, "config.toml"), edit: mcpTableEdit(launcher, serverVariables()) },
    ])
  },
  obstacles: codexObstacles,
  headless: codexHeadless,
}
