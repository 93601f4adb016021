import { describe, expect, it } from "@effect/vitest"
import { waitForUpdate } from "@pydantic/genai-prices"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { PRICE_STEPS } from "../../src/trace/usage/slices.ts"
import { answer, orlop } from "../support/cli.ts"
import { append, claude, codex, onMachine, orderedId, sync, usageBy } from "./fixtures.ts"

const { user, assistant, result, run, use } = claude
const on = (...times) => times.map((timestamp) => assistant(`m-${timestamp}`, "x", {}, { timestamp }))
const responses = (by, ...flags) =>
  Effect.map(usageBy(by, ...flags), (rows) =>
    Object.fromEntries(Object.entries(rows).map(([key, row]) => [key, row.responses])),
  )
const TOKEN = `ghp_${"aB3x".repeat(9)}`

describe("usage", () => {
  it.effect(
    "follows the calendar of the zone that is asked for, and takes in both end days",
    onMachine(function* ({ session }) {
      session("s", on("2025-12-28T12:00:00Z", "2025-12-31T18:10:00Z", "2025-12-31T18:20:00Z"))
      const utc = ["--timezone", "UTC"]
      expect(yield* responses("day", ...utc)).toEqual({ "2025-12-28": 1, "2025-12-31": 2 })
      expect(yield* responses("week", ...utc)).toEqual({ "2025-12-22": 1, "2025-12-29": 2 })
      expect(yield* responses("month", "--timezone", "Asia/Kathmandu")).toEqual({ "2025-12": 2, "2026-01": 1 })
      expect(yield* responses("day", ...utc, "--since", "20251231", "--until", "31 Dec 2025")).toEqual({
        "2025-12-31": 2,
      })
      expect((yield* orlop(["trace", "usage", "--since", "01/02/2026"])).exitCode).toBe(64)
    }),
  )

  it.effect(
    "a block opens on the hour and lasts five, and the status line shows the open one",
    onMachine(function* ({ session }) {
      session("s", on("2026-01-15T03:40:00Z", "2026-01-15T07:59:00Z", "2026-01-15T09:30:00Z"))
      expect(yield* responses("block")).toEqual({ "2026-01-15T03:00:00.000Z": 2, "2026-01-15T09:00:00.000Z": 1 })
      expect(yield* responses("block", "--since", "2026-01-15T07:00Z")).toEqual({
        "2026-01-15T03:00:00.000Z": 1,
        "2026-01-15T09:00:00.000Z": 1,
      })
      session("new", [
        assistant("m", "x", { input_tokens: 1e5, output_tokens: 0 }, { timestamp: "2026-01-15T11:00:00Z" }),
      ])
      const stdin = JSON.stringify({ session_id: "new", model: { display_name: "Sonnet" } })
      expect((yield* runCli(["trace", "statusline"], { stdin })).stdout).toBe(
        "Sonnet | $0.30 session | $0.30 today | $0.30 block (2h 0m left) | 100.0K context\n",
      )
    }),
  )
})

it.effect(
  "failures group by cause, most sessions first, without refusals or secrets",
  onMachine(function* ({ session }) {
    const pytest = (test, why) =>
      `=== FAILURES ===\nE   ${why}\nFAILED tests/test_a.py::${test} - ${why}\n=== 1 failed in 0.2s ===`
    const missing = (file, line) => `${file}:${line}: error: Cannot find module 'left-pad'`
    session("a", [
      ...run("1", "node a.js", missing("/srv/a/x.js", 3), true),
      ...[2, 3, 4].flatMap((n) => run(String(n), "pytest", pytest("test_sum", "AssertionError: totals differ"), true)),
      ...run("5", "pytest", pytest("test_key", "KeyError: 'name'"), true),
      ...run("6", `curl -H "token: ${TOKEN}"`, `fatal: bad token ${TOKEN}`, true),
      assistant("m7", [use("toolu_7", "Edit")]),
      result("toolu_7", "The user doesn't want to proceed with this tool use.", true),
    ])
    session("b", run("8", "node b.js", missing("/opt/b/y.js", 77), true))
    yield* sync()
    const report = yield* answer(["trace", "failures"])
    expect(report.failures.map(({ sessions, count }) => [sessions, count])).toEqual([
      [2, 2],
      [1, 3],
      [1, 1],
      [1, 1],
    ])
    expect(report.failures[0].signature).toContain("left-pad")
    for (const argv of [["failures"], ["show", "a"], ["search", "bad token"]]) {
      const printed = JSON.stringify(yield* answer(["trace", ...argv]))
      expect(printed).toContain("bad token")
      expect(printed).not.toContain("aB3x")
    }
  }),
)

describe("search", () => {
  const search = (...argv) => answer(["trace", "search", ...argv])

  it.effect(
    "finds words in messages, arguments and output, with a snippet around them",
    onMachine(function* ({ session, rollout }) {
      const file = session("s", [
        user("Why is the café connecting slowly? 数据库连接失败"),
        ...run("1", "grep -r retry_budget", `${"noise ".repeat(500)}the zebra escaped ${"noise ".repeat(500)}`),
      ])
      rollout(orderedId(1), [codex.meta(orderedId(1)), codex.say("user", "a zebra crossing")])
      yield* sync()
      expect(yield* search("cafe connect")).toMatchObject([{ kind: "message", step_id: 1 }])
      expect(yield* search("连接")).toHaveLength(1)
      expect(yield* search("retry_budget")).toMatchObject([{ kind: "tool_call", origin: "Bash", step_id: 2 }])
      const [best, partial] = yield* search("zebra escaping")
      expect(best.snippet).toMatch(/^….*the zebra escaped.*…$/)
      expect(best.snippet.length).toBeLessThanOrEqual(200)
      expect(partial.agent).toBe("codex")
      expect(yield* search("zebra", "-k", "1")).toHaveLength(1)
      expect(yield* search("zebra", "--agent", "codex")).toMatchObject([{ agent: "codex" }])
      expect(yield* search("zebra", "--session-id", "s")).toMatchObject([{ session_id: "s" }])
      expect(yield* search("zebra", "--since", "1h")).toEqual([])

      append(file, [user("a giraffe")])
      yield* sync()
      expect(yield* search("giraffe")).toHaveLength(1)
      expect(yield* search("escaped")).toHaveLength(1)
    }),
  )

  it.effect(
    "takes a query as text, never as syntax, and keeps base64 out",
    onMachine(function* ({ session }) {
      const blob = "QUJD".repeat(100)
      session("s", [user(`NOT this AND that ${blob}`)])
      yield* sync()
      for (const query of ['NOT "this', "that* (", "text: AND", "this' ; --"])
        expect(yield* search(query), query).toHaveLength(1)
      for (const query of ["*", blob, "unrelated"]) expect(yield* search(query)).toEqual([])
    }),
  )
})

it.effect(
  "a session is found by a unique part of its id, and its text cannot drive the terminal or a page",
  onMachine(function* ({ session }) {
    session("abc-1", [user("\x1b[2Jhello <script>x</script> ![](//x/y)"), ...run("1", "ls", "```\n<b>", true)])
    session("abd-2", [user("other")])
    yield* sync()
    expect((yield* answer(["trace", "list"])).total).toBe(2)
    expect((yield* orlop(["trace", "show", "ab"])).json.error).toBe("ambiguous_session")
    expect((yield* orlop(["trace", "show", "zzz"])).exitCode).toBe(3)
    expect((yield* answer(["trace", "show", "ABC", "--errors"])).steps).toMatchObject([
      { calls: [{ tool: "Bash", result: { exit_code: 1 } }] },
    ])
    const { stdout } = yield* runCli(["trace", "show", "abc"])
    expect(stdout).toContain("✗ Bash ls")
    expect(stdout).not.toContain("\x1b")
    const markdown = (yield* runCli(["trace", "export", "abc", "--format", "markdown"])).stdout
    expect(markdown).not.toMatch(/(?<!\\)(<script|!\[)/)
    expect(markdown).toContain("````text\nExit code 1\n```\n<b>")
  }),
)

it("usage is summed apart on each side of every step in the price table", async () => {
  const steps = Array.from(JSON.stringify(await waitForUpdate()).matchAll(/"start":(\d+)/g), ([, start]) =>
    Number(start),
  )
  expect([...new Set(steps)].sort((a, b) => a - b)).toEqual(PRICE_STEPS)
})

it.effect(
  "an argument that only its name marks as a secret is neither shown nor found",
  onMachine(function* ({ session }) {
    const input = { host: "warehouse", password: "correcthorse", headers: [{ Authorization: "Basic aHVudGVyMg" }] }
    session("s", [assistant("m1", [use("toolu_1", "connect", input)])])
    yield* sync()
    expect((yield* answer(["trace", "show", "s"])).steps[0].calls[0].input).toEqual({
      host: "warehouse",
      password: "[redacted]",
      headers: [{ Authorization: "Basic [redacted]" }],
    })
    expect(yield* answer(["trace", "search", "warehouse"])).toMatchObject([
      { snippet: "warehouse [redacted] Basic [redacted]" },
    ])
  }),
)

it.effect(
  "a resumed session shows its copied history as that",
  onMachine(function* ({ session }) {
    const history = [user("go"), assistant("m1", "x")].map((record) => ({ ...record, sessionId: "first" }))
    session("first", history)
    session("resumed", [...history, user("more")])
    yield* sync()
    const { steps } = yield* answer(["trace", "show", "resumed"])
    expect(Object.fromEntries(steps.map((step) => [step.message, step.is_copied_context]))).toEqual({
      go: true,
      x: true,
      more: false,
    })
  }),
)
