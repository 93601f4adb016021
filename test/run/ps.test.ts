import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { onTestFinished } from "vitest"
import { argsTo, inListing } from "../../src/hosts/node/process-table.ts"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { repositoryNameOf } from "../../src/project/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { makeRepository } from "../support/git.ts"
import { idleProcess, register } from "../support/live.ts"
import { claude, claudePath, codex, onMachine, orderedId, put, usageBy } from "../trace/fixtures.ts"

/** The test clock stands still here. Processes start in real time, so it is about now. */
const NOW = Date.now() + 10 * 60_000
const here = (body) => onMachine((machine) => Effect.gen(() => body(machine)), { now: new Date(NOW).toISOString() })
const isLinux = process.platform === "linux"

const ago = (seconds: number, records, fields = {}) =>
  records.flat().map((record) => ({ ...record, timestamp: new Date(NOW - seconds * 1000).toISOString(), ...fields }))

let serial = 0
const asked = () => claude.user("Fix the totals")
const said = (usage = {}) => claude.assistant(`msg_said_${++serial}`, "Done.", usage)
const calling = (tool, input = {}) => claude.assistant(`msg_${++serial}`, [claude.use(`toolu_${serial}`, tool, input)])
const ran = (command, output, failed = false) => claude.run(`ran_${++serial}`, command, output, failed)
const missing = () => ran("npm test", "Error: Cannot find module 'cart'", true)

const listed = Effect.map(answer(["ps"]), ({ sessions }) => sessions)
const states = Effect.map(listed, (all) => Object.fromEntries(all.map((each) => [each.session_id, each.state])))

describe("from transcripts alone", () => {
  it.effect(
    "the end of each tells its state, and whoever waits comes first",
    here(function* ({ session }) {
      const cases = {
        thinking: ["working", 2, []],
        running: ["working", 90, [calling("Bash", { command: "npm test" })]],
        editing: ["working", 1, [calling("Edit")]],
        finished: ["waiting", 30, [said()]],
        "changed-model": ["waiting", 31, [said(), claude.user("<command-name>/model</command-name>")]],
        interrupted: ["waiting", 32, [calling("Bash"), claude.user("[Request interrupted by user]")]],
        question: ["waiting", 1, [calling("AskUserQuestion")]],
        permission: ["waiting", 60, [calling("Edit")]],
        looping: ["stuck", 5, [missing(), ran("ls", "src"), missing(), missing(), calling("Bash")]],
        silent: ["stuck", 1200, [calling("Bash")]],
        "failed-twice": ["working", 5, [missing(), missing()]],
        recovered: ["working", 5, [missing(), missing(), missing(), ran("npm test", "ok")]],
        "asked-anew": ["working", 5, [missing(), missing(), missing(), asked()]],
        "gave-up": ["waiting", 5, [missing(), missing(), missing(), said()]],
        searching: ["working", 5, ["a", "b", "c"].map((word) => ran(`grep ${word} x`, "", true))],
      }
      for (const [id, [, idle, records]] of Object.entries(cases)) session(id, ago(idle, [asked(), ...records]))
      session("old", ago(7200, [asked(), calling("Bash")]))

      expect(yield* states).toEqual(Object.fromEntries(Object.entries(cases).map(([id, [state]]) => [id, state])))
      const all = yield* listed
      expect([...new Set(all.map(({ state }) => state))]).toEqual(["waiting", "stuck", "working"])
      expect(all.every(({ is_certain, pid }) => !is_certain && pid === null)).toBe(true)
      expect(all.find(({ session_id }) => session_id === "looping").reason).toMatch(/^failed 3 times: .*cart/)
      expect((yield* runCli(["ps"])).stdout).toMatch(/^question +claude +app +waiting\? +1s .* asked a question$/m)
      const narrow = yield* runCli(["ps"], { terminalWidth: 80 })
      expect(narrow.stdout).toMatch(/^looping .*\n.*failed 3 times: .*cart/m)
    }),
  )

  it.effect(
    "a subagent's work counts in the cost and as a sign of life, and not in the context",
    here(function* ({ session }) {
      const usage = { input_tokens: 100, cache_read_input_tokens: 40_000, cache_creation_input_tokens: 900 }
      const padding = ran("cat log", "x".repeat(600_000))
      session("main", ago(1800, [asked(), said(usage), claude.user("Delegate"), claude.user("x".repeat(600_000))]))
      session("main/subagents/agent-a.jsonl", ago(7, [asked(), padding], { isSidechain: true, agentId: "a" }))
      const { cost_usd } = (yield* usageBy("session")).main
      expect(cost_usd).toBeGreaterThan(0)
      expect(yield* listed).toMatchObject([{ state: "working", idle_seconds: 7, context_tokens: 41_000, cost_usd }])
    }),
  )

  it.effect(
    "Codex's turn is over when it says so, and not when it has only commented",
    here(function* ({ rollout }) {
      const turn = (id) => [
        codex.meta(id),
        codex.event("task_started"),
        codex.say("user", "Go"),
        codex.say("assistant", "Hm."),
      ]
      rollout(orderedId(1), ago(5, turn(orderedId(1))))
      rollout(orderedId(2), ago(5, [turn(orderedId(2)), codex.event("task_complete")]))
      expect(yield* states).toEqual({ [orderedId(1)]: "working", [orderedId(2)]: "waiting" })
    }),
  )
})

describe("with processes", () => {
  it.effect(
    "Claude Code's register says which sessions are open, however long they have been quiet",
    here(function* ({ env, cwd, session }) {
      const [idle, asking, killed, reused, foreign] = [1, 2, 3, 4, 5].map(() => idleProcess({ folder: cwd }))
      session("idle", ago(200_000, [asked(), said()]))
      for (const id of ["asking", "killed", "reused", "foreign", "closed"])
        session(id, ago(3, [asked(), calling("Bash")]))
      register(env, "idle", idle.pid, { status: "idle" })
      register(env, "asking", asking.pid, { status: "waiting", waitingFor: "permission prompt" })
      register(env, "killed", killed.pid)
      register(env, "reused", reused.pid, { procStart: "1", startedAt: 1000 })
      register(env, "foreign", foreign.pid, { pidDomain: "linux:another:pid:[1]" })
      put(join(env.CLAUDE_CONFIG_DIR, "sessions/1.json"), "{ half")
      yield* Effect.promise(killed.kill)

      expect(yield* listed).toMatchObject([
        { session_id: "asking", state: "waiting", reason: "permission prompt", pid: asking.pid, is_certain: true },
        { session_id: "idle", state: "waiting", idle_seconds: 200_000 },
        { session_id: "foreign", state: "working", is_certain: false },
        ...["closed", "killed", "reused"].map((session_id) => ({ session_id, state: "ended" })),
      ])
    }),
  )

  it.effect.runIf(isLinux)(
    "a Codex session is open while its lock is held",
    here(function* ({ env, rollout }) {
      const lockOf = (n) => put(join(env.CODEX_HOME, "thread-writer-locks", `${orderedId(n)}.lock`), "")
      for (const n of [1, 2]) rollout(orderedId(n), ago(5, [codex.meta(orderedId(n)), codex.say("user", "Go")]))
      lockOf(2)
      const holder = spawn("flock", ["--no-fork", lockOf(1), "sh", "-c", "echo held; exec sleep 60"])
      onTestFinished(() => void holder.kill())
      yield* Effect.promise(() => once(holder.stdout, "data"))
      expect(yield* states).toEqual({ [orderedId(1)]: "working", [orderedId(2)]: "ended" })
    }),
  )

  it.effect.runIf(isLinux)(
    "Gemini CLI is known by its folder, and a command that never started is held for permission",
    here(function* ({ env, cwd }) {
      const chat = (sessionId, project) => {
        mkdirSync(join(cwd, project), { recursive: true })
        put(join(env.HOME, ".gemini/tmp", project, ".project_root"), join(cwd, project))
        const toolCalls = [{ id: sessionId, name: "run_shell_command", args: { command: "ls" }, status: "scheduled" }]
        put(join(env.HOME, ".gemini/tmp", project, `chats/session-${sessionId}.jsonl`), [
          { sessionId, projectHash: "ab" },
          ...ago(30, [{ id: `${sessionId}-1`, type: "gemini", content: "", toolCalls }]),
        ])
      }
      for (const [id, project] of [
        ["alone", "a"],
        ["gone", "b"],
        ["one", "c"],
        ["other", "c"],
      ])
        chat(id, project)
      for (const project of ["a", "c"]) idleProcess({ folder: cwd, script: "gemini.js", cwd: join(cwd, project) })
      expect(yield* listed).toMatchObject([
        { session_id: "alone", state: "waiting", reason: "probably a permission prompt", is_certain: true },
        { session_id: "one", state: "working", is_certain: false },
        { session_id: "other", state: "working", is_certain: false },
        { session_id: "gone", state: "ended" },
      ])
    }),
  )

  it("an agent is told by its program, and not by a word among another's arguments", () => {
    expect(argsTo("gemini", ["node", "--max-old-space-size=9", "/opt/bin/gemini", "-r", "1"])).toBe("-r 1")
    expect(argsTo("gemini", ["node", "/lib/@google/gemini-cli/dist/index.js"])).toBe("")
    expect(argsTo("codex", ["vim", "codex"])).toBeUndefined()
    expect(argsTo("claude", ["node", "/bin/orlop", "hook", "claude"])).toBeUndefined()
  })

  it("reads the listing of `ps`, which is all that macOS gives", () => {
    const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" }
    const listing = execFileSync("ps", ["-p", `${process.pid}`, "-o", "pid=,ppid=,lstart=,command="], { env })
    const [own] = inListing(String(listing))
    expect(own).toMatchObject({ pid: process.pid, parent: process.ppid })
    expect(Math.abs(own.startedAt - (Date.now() - process.uptime() * 1000))).toBeLessThan(10_000)
  })
})

it.effect(
  "a session's task is the one that it claimed, else that of its worktree",
  here(function* ({ cwd, session }) {
    const shop = makeRepository(join(cwd, "shop"))
    for (const title of ["Round", "Ship"]) yield* answer(["task", "add", title], { cwd: shop })
    yield* answer(["task", "claim", "shop-1"], { cwd: shop, env: { CLAUDE_CODE_SESSION_ID: "claimed" } })
    const { workspace } = yield* answer(["task", "workspace", "add", "shop-2"], { cwd: shop })
    session("claimed", ago(1, [asked()], { cwd: shop }))
    session("within", ago(2, [asked()], { cwd: workspace }))
    session("neither", ago(3, [asked()], { cwd: shop }))
    expect(yield* listed).toMatchObject(["shop-1", "shop-2", null].map((task) => ({ task, repository: "shop" })))

    expect((yield* answer(["trace", "list"])).sessions).toMatchObject(Array(3).fill({ repository: "shop" }))
    const { stdout } = yield* runCli(["trace", "list", "--format", "table"], { terminalWidth: 80 })
    expect(stdout).toMatch(/^within +\d{4}-\d\d-\d\d \d\d:\d\d +claude-code .* shop\n.*Fix the totals/m)
  }),
)

it("a repository is named after its checkout, wherever its git directory is", () => {
  const gitDirs = ["/srv/shop/.git", "/srv/shop/.bare", "/srv/shop.git", "C:\\Code\\shop\\.git"]
  expect(gitDirs.map(repositoryNameOf)).toEqual(gitDirs.map(() => "shop"))
})

describe("trace resume", () => {
  it.effect(
    "prints a line that a shell runs in the session's folder, whatever that is called",
    here(function* ({ cwd, session }) {
      const folder = join(cwd, "it's $HOME; a `shop`")
      mkdirSync(folder)
      session("abc-123", ago(9000, [asked(), said()], { cwd: folder }))
      const { stdout } = yield* runCli(["trace", "resume", "abc"])
      const printed = execFileSync("sh", ["-c", `claude() { pwd; echo "$@"; }; ${stdout}`], { encoding: "utf8" })
      expect(printed).toBe(`${folder}\n--resume abc-123\n`)
    }),
  )

  it.effect(
    "says why a session cannot be reopened",
    here(function* ({ env, cwd, session, rollout }) {
      session("moved", [asked(), said()])
      session("deleted", ago(5, [asked(), said()], { cwd }))
      rollout(orderedId(1), [codex.meta(orderedId(1), { cwd }), codex.say("user", "Go")], "archived_sessions")
      yield* listed
      rmSync(claudePath(env, "deleted.jsonl"))
      const reasons = { moved: "its folder /srv/app is gone", deleted: "no transcript", [orderedId(1)]: "archived" }
      for (const [id, reason] of Object.entries(reasons)) {
        const json = { error: "cannot_resume", message: expect.stringContaining(reason) }
        expect(yield* orlop(["trace", "resume", id])).toMatchObject({ exitCode: 2, json })
      }
    }),
  )
})
