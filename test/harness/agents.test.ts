import { existsSync, rmSync } from "node:fs"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { parse as parseToml } from "smol-toml"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { onMachine } from "./support.ts"

const finding = (name, env = {}) =>
  Effect.map(orlop(["doctor"], { env }), ({ json }) => json.checks.find((each) => each.name === name))
const warningOf = (words) => ({ status: "warning", detail: expect.stringContaining(words) })

onMachine("setup brings what 0.2.0 wrote up to date", function* (files) {
  const group = { hooks: [{ type: "command", command: "orlop hook claude", timeout: 10 }] }
  files.write(
    "claude/settings.json",
    JSON.stringify({
      hooks: { Stop: [group], PreToolUse: [{ matcher: "Write|Edit|MultiEdit|NotebookEdit|Bash", ...group }] },
    }),
  )
  files.write(
    "codex/config.toml",
    '[mcp_servers.orlop]\ncommand = "orlop"\nargs = ["mcp"]\n\n[mcp_servers.orlop.tools.record]\napproval_mode = "approve"\n',
  )
  files.write("home/.cursor/mcp.json", '{"mcpServers":{"orlop":{"command":"orlop","args":["mcp"]}}}')
  yield* answer(["setup"])
  const { Stop, PreToolUse } = files.json("claude/settings.json").hooks
  expect([Stop, PreToolUse]).toEqual([[group], [{ ...group, matcher: expect.stringContaining("Read") }]])
  expect(parseToml(files.read("codex/config.toml")).mcp_servers.orlop).toMatchObject({
    env_vars: expect.arrayContaining(["ORLOP_HOME", "ORLOP_URL", "ORLOP_PROJECT", "ORLOP_ACTOR"]),
    tools: { record: { approval_mode: "approve" } },
  })
  expect(files.json("home/.cursor/mcp.json").mcpServers.orlop.args).toEqual(["mcp", "--folder", `\${workspaceFolder}`])
  yield* answer(["setup", "--remove"])
  expect(existsSync(files.at("codex/config.toml"))).toBe(false)
})

onMachine("Codex and Gemini CLI share their skills until the last of them goes", function* (files) {
  const before = files.snapshot()
  yield* answer(["setup", "--agent", "codex", "--scope", "project"])
  expect(yield* finding("Gemini CLI")).toBeUndefined()
  yield* answer(["setup", "--agent", "gemini-cli", "--scope", "project"])
  yield* answer(["setup", "--remove", "--agent", "codex"])
  expect(
    [".agents/skills/orlop-memory", "GEMINI.md", "AGENTS.md"].map((name) => existsSync(files.at(`work/${name}`))),
  ).toEqual([true, true, false])
  yield* answer(["setup", "--remove", "--agent", "gemini"])
  expect(files.snapshot()).toEqual(before)
})

onMachine("setup shows its changes once on a terminal", function* () {
  const { stdout, stderr } = yield* runCli(["setup", "--agent", "codex"], { terminalWidth: 200, stdin: "y" })
  expect((stdout + stderr).match(/hooks\.json/g)).toHaveLength(1)
  expect(stdout).toContain("run /hooks in Codex")
})

onMachine("doctor knows which of Claude Code's settings wins", function* (files) {
  yield* answer(["setup", "--agent", "claude"])
  files.write("work/.claude/settings.json", '{"disableAllHooks": true}')
  expect(yield* finding("Claude Code")).toMatchObject(warningOf("work/.claude/settings.json sets disableAllHooks"))
  expect((yield* answer(["setup", "--agent", "claude"])).notes.join()).toContain("disableAllHooks")
  files.write("work/.claude/settings.local.json", '{"disableAllHooks": false}')
  expect((yield* finding("Claude Code")).status).toBe("ok")
  files.write("work/.claude/settings.local.json", '{"disableAllHooks": false, "env": {"ORLOP_HOME": "/other"}}')
  expect(yield* finding("Claude Code")).toMatchObject(warningOf("sets ORLOP_HOME to /other"))
  for (const folder of ["etc/claude-code", "Library/Application Support/ClaudeCode"])
    files.write(`system/${folder}/managed-settings.json`, '{"allowManagedHooksOnly": true}')
  expect(yield* finding("Claude Code")).toMatchObject(warningOf("allowManagedHooksOnly"))
})

onMachine("doctor says when an agent cannot reach the store", function* (files) {
  files.write(
    "codex/config.toml",
    '[shell_environment_policy]\nexclude = ["orlop_h*"]\n[mcp_servers.orlop]\ncommand = "orlop"\nargs = ["mcp"]\nstartup_timeout_sec = 30\n',
  )
  yield* answer(["setup", "--agent", "codex"])
  const { detail } = yield* finding("Codex")
  expect(detail).toContain("keeps ORLOP_HOME from Codex's commands")
  expect(detail).toContain("the MCP server does not get ORLOP_HOME")
  yield* answer(["setup", "--agent", "claude", "--scope", "project"])
  rmSync(files.at("bin/orlop"))
  expect(yield* finding("Claude Code", { PATH: files.at("bin") })).toMatchObject(
    warningOf("starts orlop, which is not on your PATH"),
  )
})

onMachine("doctor notices sessions in which no hook fired, and records that it does not know", function* (files) {
  const session = (name, timestamp) =>
    files.write(
      `claude/projects/work/${name}.jsonl`,
      [{ type: "user", uuid: name, message: { role: "user", content: "hi" } }, { type: "novel-record" }]
        .map((record) => `${JSON.stringify({ ...record, sessionId: name, cwd: files.at("work"), timestamp })}\n`)
        .join(""),
    )
  yield* answer(["setup", "--agent", "claude"])
  session("before", "2026-01-15T11:00:00Z")
  expect(yield* finding("Claude Code")).toMatchObject({ status: "ok", hook_fired_at: null })
  session("after", "2026-01-15T13:00:00Z")
  expect(yield* finding("Claude Code")).toMatchObject(warningOf("no hook has fired in 1 session since setup"))
  expect(yield* finding("transcripts")).toMatchObject(warningOf("novel-record (2)"))
})
