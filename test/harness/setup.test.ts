import { chmodSync, existsSync, linkSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as TestClock from "effect/TestClock"
import { logHookFault } from "../../src/harness/hooks/fault-log.ts"
import { Draft, drafting } from "../../src/harness/install/draft.ts"
import { layerTest, runCli } from "../../src/hosts/testing/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { newKey, testServer } from "../support/server.ts"
import { onMachine } from "./support.ts"

const MINE = '{\n\t// keep me\n\t"model": "opus",\n\t"hooks": { "Stop": [] }\n}\n'
const claude = ["setup", "--agent", "claude"]

for (const scope of ["global", "project"]) {
  onMachine(`${scope} setup does what its preview says, once, and --remove leaves no trace`, function* (files) {
    files.write("claude/settings.json", MINE, 0o640)
    files.write("codex/config.toml", 'model = "o3"')
    files.write("work/AGENTS.md", "# Rules\r\n")
    files.write("work/opencode.jsonc", '{ "theme": "dark", }')
    mkdirSync(files.at("home/.cursor/skills"), { recursive: true })
    const before = files.snapshot()
    const argv = ["setup", "--agent", "all", "--mcp", "--scope", scope]

    const preview = yield* answer([...argv, "--dry-run"])
    expect(files.snapshot()).toEqual(before)
    expect((yield* answer(["project", "list"])).projects).toEqual([])

    const done = yield* answer(argv)
    expect(done).toEqual({ ...preview, dry_run: false })
    const after = files.snapshot()
    const written = Object.keys(after).filter((name) => after[name] !== before[name] && !after[name].endsWith("folder"))
    expect(written.map(files.at).sort()).toEqual(done.changes.map(({ path }) => path).sort())
    expect(yield* answer(argv)).toMatchObject({ changes: [], project: { name: "work", action: "keep" } })
    expect((yield* answer(["status", "--harness", "all"])).agents).toMatchObject(
      Array(5).fill({ scope, hooks: { state: "installed" }, mcp: { state: "installed" }, skills: { missing: [] } }),
    )

    yield* answer(["setup", "--remove", "--dry-run"])
    expect(files.snapshot()).toEqual(after)
    yield* answer(["setup", "--remove"])
    expect(files.snapshot()).toEqual(before)
    expect((yield* answer(["setup", "--remove"])).changes).toEqual([])
    expect((yield* answer(["project", "list"])).projects).toHaveLength(1)
  })
}

onMachine("each agent's files go where it looks for them", function* (files) {
  const { changes } = yield* answer(["setup", "--agent", "all"], { env: { XDG_CONFIG_HOME: files.at("xdg") } })
  expect(changes.map(({ path }) => path)).toEqual(
    expect.arrayContaining(
      ["claude", "home/.agents", "home/.cursor", "xdg/opencode"].map((top) =>
        files.at(`${top}/skills/orlop-memory/SKILL.md`),
      ),
    ),
  )
  expect(files.json("claude/settings.json").hooks.PostToolUseFailure).toEqual([
    {
      matcher: "Bash|Skill|Task|Agent|mcp__.*",
      hooks: [{ type: "command", command: "orlop hook claude", timeout: 10 }],
    },
  ])
  expect(statSync(files.at("claude/settings.json")).mode & 0o777).toBe(0o600)
  expect(files.json("codex/hooks.json").hooks.SessionStart[0].hooks[0].command).toBe("orlop hook codex")
  expect(files.json("home/.cursor/hooks.json")).toMatchObject({
    version: 1,
    hooks: { sessionStart: [{ command: "orlop hook cursor" }] },
  })
  expect(files.read("xdg/opencode/plugins/orlop.js")).toContain("tool.execute.after")
})

onMachine(
  "with no --agent it sets up those that are here, by full path if orlop is not on the PATH",
  function* (files) {
    const env = { PATH: files.at("work/node_modules/.bin") }
    files.write("work/node_modules/.bin/orlop", "")
    expect((yield* answer(["setup", "--dry-run"], { env })).agents).toEqual(["claude"])
    mkdirSync(files.at("codex"))
    const { agents, notes } = yield* answer(["setup"], { env })
    expect(agents).toEqual(["codex"])
    expect(notes.join()).toMatch(/not on your PATH.*\/hooks in Codex/)
    expect(files.read("codex/hooks.json")).toMatch(/node.* .*dist\/orlop\.cjs'? hook codex/)
  },
)

onMachine("links, hard links and modes survive", function* (files) {
  const real = files.write("dotfiles/claude.json", MINE, 0o600)
  for (const folder of ["claude", "codex", "home/.cursor"]) mkdirSync(files.at(folder))
  symlinkSync("../dotfiles/claude.json", files.at("claude/settings.json"))
  symlinkSync("../dotfiles/not-yet.json", files.at("codex/hooks.json"))
  linkSync(files.write("dotfiles/cursor.json", "{}"), files.at("home/.cursor/hooks.json"))
  const before = files.snapshot()
  yield* answer(["setup", "--agent", "all"])
  expect(lstatSync(files.at("claude/settings.json")).isSymbolicLink()).toBe(true)
  expect(statSync(real).mode & 0o777).toBe(0o600)
  for (const name of ["claude", "not-yet", "cursor"])
    expect(files.read(`dotfiles/${name}.json`)).toContain("orlop hook")
  yield* answer(["setup", "--remove"])
  expect(files.snapshot()).toEqual(before)
})

onMachine("one file that cannot be edited stops everything", function* (files) {
  const refused = function* (error, words) {
    const before = files.snapshot()
    const { json } = yield* orlop(["setup", "--agent", "all"])
    expect(json).toMatchObject({ error, message: expect.stringContaining(words) })
    expect(files.snapshot()).toEqual(before)
  }
  const file = files.write("home/.cursor/hooks.json", '{"version": 1,,}')
  yield* refused("invalid_settings_file", `${file} is not valid JSON (line 1`)
  expect((yield* answer(["setup", "--remove"])).changes).toEqual([])
  files.write("home/.cursor/hooks.json", Buffer.from("\uFEFF{}", "utf16le"))
  yield* refused("invalid_settings_file", "not UTF-8")
  chmodSync(files.write("home/.cursor/hooks.json", "{}"), 0o444)
  yield* refused("protected_file", "read-only")
  expect((yield* answer(["project", "list"])).projects).toEqual([])
})

onMachine("a file that changes after it was read is not overwritten", function* (files) {
  const file = files.write("claude/settings.json", "{}")
  const late = Effect.gen(function* () {
    const draft = yield* Draft
    const purpose = { target: { agent: "claude", root: null }, part: "hooks" }
    yield* draft.edit(file, purpose, (found) => Either.right({ ...found, text: "ours" }))
    files.write("claude/settings.json", MINE)
    return yield* Effect.flip(draft.commit())
  })
  expect((yield* drafting(late))._tag).toBe("file_changed")
  expect(files.read("claude/settings.json")).toBe(MINE)
})

onMachine("a shared instruction file keeps its passage until the last agent goes", function* (files) {
  files.write("work/AGENTS.md", "# Rules\n")
  symlinkSync("AGENTS.md", files.at("work/CLAUDE.md"))
  yield* answer([...claude, "--agent", "codex", "--scope", "project"])
  expect(files.read("work/AGENTS.md").match(/orlop:start/g)).toHaveLength(1)
  yield* answer(["setup", "--remove", "--agent", "codex"])
  expect(files.read("work/CLAUDE.md")).toContain("orlop prime")
  yield* answer(["setup", "--remove", "--agent", "claude-code"])
  expect(files.read("work/CLAUDE.md")).toBe("# Rules\n")
})

onMachine("a repository's link cannot have a file outside it written", function* (files) {
  symlinkSync(files.write("home/notes.txt", "mine\n"), files.at("work/CLAUDE.md"))
  expect((yield* orlop([...claude, "--scope", "project"])).json.error).toBe("protected_file")
  expect(files.read("home/notes.txt")).toBe("mine\n")
})

onMachine("--remove leaves a teammate's setup, and skills that setup did not install", function* (files) {
  yield* answer([...claude, "--scope", "project"])
  rmSync(files.at("orlop/setup.json"))
  yield* answer(["skills", "install", "orlop-tasks", "--agent", "claude"])
  const before = files.snapshot()
  yield* answer(claude)
  yield* answer(["setup", "--remove"])
  expect(files.snapshot()).toEqual(before)
  yield* answer(["setup", "--remove", "--scope", "project"])
  expect(existsSync(files.at("work/.claude/settings.json"))).toBe(false)
})

onMachine("on a terminal it asks first, unless --yes", function* (files) {
  const declined = yield* runCli(claude, { terminalWidth: 100, stdin: "n" })
  expect(declined).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("claude/settings.json") })
  expect(existsSync(files.at("claude"))).toBe(false)
  expect((yield* runCli([...claude, "-y"], { terminalWidth: 100 })).exitCode).toBe(0)
})

onMachine("--project names the project, and --repo chooses the repository", function* (files) {
  const other = makeRepository(files.at("other"))
  expect((yield* answer([...claude, "--project", "team"])).project).toEqual({ name: "team", action: "create" })
  expect((yield* answer([...claude, "--repo", other])).project).toEqual({ name: "other", action: "create" })
  expect((yield* answer(claude, { cwd: other, env: { ORLOP_PROJECT: "team" } })).project.action).toBe("keep")
  expect((yield* answer([...claude, "--repo", other, "--project", "TEAM"])).project).toEqual({
    name: "team",
    action: "bind",
    replaces: "other",
  })
  expect((yield* answer(["status"], { cwd: other })).project.name).toBe("team")
  expect((yield* orlop([...claude, "--repo", files.at("home")])).json.error).toBe("not_a_repository")
  expect((yield* orlop(["setup", "--daemon", "--in-process"])).exitCode).toBe(64)
})

onMachine(
  "setup says what its changes are for before it makes them, and when it is in no repository",
  function* (files) {
    expect((yield* runCli(["status"])).stdout).toMatch(/next: orlop setup\n$/)
    const { stdout } = yield* runCli([...claude, "--dry-run"])
    expect(stdout).toMatch(/Hooks brief.*Skills teach.*orlop setup --remove/s)
    expect(stdout).not.toContain("sandbox")
    const asked = yield* runCli(["setup", "--agent", "codex"], { terminalWidth: 80, stdin: "n" })
    expect(asked.stderr).toMatch(/The sandbox gets.*Go ahead/s)
    expect((yield* answer(claude)).notes.join()).not.toContain("not in a git repository")
    mkdirSync(files.at("plain"))
    expect((yield* answer(claude, { cwd: files.at("plain") })).notes.join()).toContain("not in a git repository")
  },
)

onMachine("status says what an intent would find", function* () {
  yield* answer(["record", "--type", "fix", "--summary", "Start the database first"])
  expect((yield* answer(["status", "--intent", "debugging"])).coverage).toEqual({
    intent: "debugging",
    held: ["prior_bugs"],
    empty: ["infra_topology", "timeline"],
  })
  expect((yield* runCli(["status", "--intent", "debugging"])).stdout).toContain("infra_topology")
  expect((yield* runCli(["status"])).stdout).not.toContain("infra_topology")
})

onMachine("doctor names each fault, and its hint mends it", function* (files) {
  const finding = (name) =>
    Effect.map(orlop(["doctor"]), ({ exitCode, json }) => ({
      exitCode,
      ...json.checks.find((each) => each.name === name),
    }))
  expect(yield* finding("project")).toMatchObject({ exitCode: 0, status: "warning", hint: "orlop setup" })
  yield* answer(claude)
  expect(yield* answer(["doctor"])).toMatchObject({
    effective_current_repo_project: "work",
    repo_default_project: "work",
  })

  files.write(
    "claude/settings.json",
    files.read("claude/settings.json").replace('"orlop hook', '"/gone/node /gone/orlop.cjs hook'),
  )
  expect(yield* finding("Claude Code")).toMatchObject({ status: "warning", hint: "orlop setup --agent claude" })
  yield* answer(claude)
  expect((yield* finding("Claude Code")).status).toBe("ok")
  files.write("claude/settings.json", '{"disableAllHooks": true}')
  expect((yield* finding("Claude Code")).detail).toContain("disableAllHooks")
  files.write("claude/settings.json", "{")
  expect(yield* finding("Claude Code")).toMatchObject({ exitCode: 5, status: "failed" })

  yield* logHookFault({ harness: "codex", error: "store_busy", message: "the store is busy" })
  expect(yield* finding("hook faults")).toMatchObject({ status: "warning", detail: expect.stringContaining("is busy") })
  yield* TestClock.adjust("8 days")
  expect((yield* finding("hook faults")).status).toBe("ok")

  files.write("orlop/config.json", "{")
  expect((yield* finding("config")).status).toBe("failed")
})

onMachine("on a server, the project and the scan go there, and the hooks stay here", function* (files) {
  yield* Effect.gen(function* () {
    const { url, there } = yield* testServer()
    const env = { ORLOP_URL: url, ORLOP_API_KEY: yield* there(newKey("ada", "--role", "admin", "--all-projects")) }
    const cwd = files.at("work")
    const client = Effect.zipRight(
      answer([...claude, "--scan"], { cwd }),
      answer(["status", "--harness", "claude"], { cwd }),
    )
    expect(yield* Effect.provide(client, Layer.fresh(layerTest({ env })))).toMatchObject({
      project: { name: "work" },
      memory: { open_plans: 1 },
      backend: { name: "hosted" },
      agents: [{ hooks: { state: "installed" } }],
    })
    expect((yield* there(answer(["project", "list"]))).projects).toMatchObject([{ name: "work" }])
  }).pipe(Effect.scoped)
})
