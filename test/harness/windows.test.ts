import { expect, it } from "vitest"
import { occasionsOf, receive } from "../../src/harness/hooks/events.ts"
import { commandOn } from "../../src/hosts/node/processes.ts"
import { answer } from "../support/cli.ts"
import { editOf, onMachine } from "./support.ts"

const env = { OS: "Windows_NT" }
const EMPTY = { text: undefined, memo: {} }

it("Cursor's paths lose the slash before their drive", () => {
  const event = {
    hook_event_name: "postToolUse",
    workspace_roots: ["/c:/Users/me/shop"],
    tool_name: "Read",
    tool_input: { file_path: "/C%3A/Users/me/shop/a.ts" },
  }
  const received = receive("cursor", `\uFEFF${JSON.stringify(event)}`)
  expect(received.cwd).toBe("c:/Users/me/shop")
  expect(occasionsOf(received)).toEqual([{ kind: "read", paths: ["C:/Users/me/shop/a.ts"] }])
})

it.each(["cursor", "codex", "gemini"])("%s's hook is a line of PowerShell, which setup knows again", (agent) => {
  const launcher = ["C:\\Program Files\\nodejs\\node.exe", "C:\\Users\\O'Neil\\orlop.cjs"]
  const edit = editOf(agent, "hooks", launcher, { env })
  const added = edit.add(EMPTY).right
  expect(added.text).toContain(
    JSON.stringify(`& 'C:\\Program Files\\nodejs\\node.exe' 'C:\\Users\\O''Neil\\orlop.cjs' hook ${agent}`),
  )
  expect([...new Set(edit.starts(added))]).toEqual(launcher)
  expect(edit.remove(added).right).toEqual(EMPTY)
})

onMachine("npm's shim is found on the PATH, and started through cmd where there is no shell", function* (files) {
  files.write("bin/orlop.cmd", "")
  const before = files.snapshot()
  yield* answer(["setup", "--agent", "all", "--mcp"], { env })
  expect(files.json("home/.cursor/hooks.json").hooks.sessionStart[0].command).toBe("orlop.cmd hook cursor")
  expect(files.json("claude/.claude.json").mcpServers.orlop).toEqual({
    command: "cmd",
    args: ["/c", "orlop.cmd", "mcp"],
  })
  expect(files.read("codex/config.toml")).toContain('command = "cmd"\nargs = ["/c", "orlop.cmd", "mcp"]')
  expect(files.read("home/.config/opencode/plugins/orlop.js")).toContain('["cmd","/c","orlop.cmd"]')
  expect((yield* answer(["setup", "--agent", "all"], { env })).changes).toEqual([])
  yield* answer(["setup", "--remove"], { env })
  expect(files.snapshot()).toEqual(before)
})

it("a verify command runs in git's sh, else in cmd", () => {
  const line = 'npm test -- "a b"'
  const program = { command: ["sh", "-c", line], env: { Path: ".;C:\\Git\\cmd", ComSpec: "C:\\cmd.exe" } }
  const on = (platform, ...files) => commandOn(platform, program, (file) => files.includes(file))
  expect(on("linux")).toMatchObject({ command: "sh", shell: false })
  expect(on("win32", "C:\\Git\\cmd\\git.exe", "C:\\Git\\bin\\sh.exe")).toMatchObject({
    command: "C:\\Git\\bin\\sh.exe",
    args: ["-c", line],
    shell: false,
  })
  expect(on("win32", "sh.exe")).toMatchObject({ command: line, args: [], shell: "C:\\cmd.exe" })
})
