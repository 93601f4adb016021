import { truncateSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { answer, mistakeIn, orlop } from "../support/cli.ts"
import { claude, codex, jsonl, onMachine, orderedId, put, SONNET, sync, total, usageBy } from "./fixtures.ts"

const trajectory = (session_id, model_name, steps, fields = {}) => ({
  session_id,
  agent: { name: "bot", version: "1", model_name },
  steps: steps.map((step, at) => ({ step_id: at + 1, source: "agent", message: "x", ...step })),
  ...fields,
})

describe("prices", () => {
  const metrics = { prompt_tokens: 100_000, completion_tokens: 0 }

  it.effect(
    "a step of a trajectory is priced by the nearest model named, and totals as many short prompts",
    onMachine(function* ({ cwd }) {
      const child = trajectory(null, null, [{ metrics }], { trajectory_id: "child" })
      const documents = [
        trajectory("nested", SONNET, [{ metrics }, { metrics, model_name: "" }], { subagent_trajectories: [child] }),
        trajectory("totals", "gemini-2.5-pro", [{ metrics: { cost_usd: 1 } }, {}, {}], {
          final_metrics: { total_prompt_tokens: 400_000 },
        }),
        trajectory("nameless", null, [{ metrics }]),
      ]
      yield* answer(["trace", "import", ...documents.map((each, at) => put(join(cwd, `${at}.json`), [each]))])
      expect(yield* usageBy("session")).toMatchObject({
        nested: { cost_usd: 0.9 },
        totals: { input: 400_000, cost_usd: 0.5 },
        nameless: { cost_usd: null },
      })
      yield* answer(["config", "set", "prices", '{"unknown": {"input": 1, "output": 1}}'])
      expect((yield* usageBy("session")).nameless.cost_usd).toBe(0.1)
    }),
  )

  it.effect(
    "a Codex session costs the same in a report and as a trajectory, whatever its tier",
    onMachine(function* ({ rollout }) {
      const context = codex.record("turn_context", { model: "gpt-5", service_tier: "priority" })
      const file = rollout(orderedId(1), [
        context,
        { ...codex.tokens([100_000, 0]), timestamp: "2026-11-01T00:00:00Z" },
      ])
      const { cost_usd } = yield* total
      expect(cost_usd).toBeGreaterThan(0.125)
      expect((yield* answer(["trace", "convert", file])).final_metrics.total_cost_usd).toBe(cost_usd)
    }),
  )
})

it.effect(
  "a file that is not as its agent wrote it is refused with the cause",
  onMachine(function* ({ cwd }) {
    const lines = jsonl([claude.user("café"), claude.user("two")])
    const exported = JSON.stringify({ info: { id: "ses_1", title: "café" }, messages: [] }, null, 2)
    for (const [name, content, cause] of [
      ["a.jsonl", "User: café\nAssistant: two\n", "one JSON object on each line"],
      ["a.jsonl", Buffer.from(`\ufeff${lines}`, "utf16le"), "UTF-8"],
      ["a.json", Buffer.from(`\ufeff${exported}`, "utf16le"), "UTF-8"],
      ["a.json", Buffer.from(exported, "latin1"), "utf-8"],
      ["a.json", exported.replace("[]", "[],"), "is not JSON"],
      ["a.json", `[${exported}]`, "is not one JSON object"],
      ["a.json", '{"name": "a package"}', "in no format that Orlop reads"],
    ]) {
      const refusal = yield* orlop(["trace", "import", put(join(cwd, name), content)])
      expect(refusal).toMatchObject({ exitCode: 65, json: { message: expect.stringContaining(cause) } })
    }
    const { json } = yield* orlop(["config", "set", "prices", '{"m": {"input": 1, "output": 2},}'])
    expect(json.message).toContain("is not JSON")
  }),
)

it.effect(
  "a syntax error is named without quoting the file, which may hold a secret there",
  onMachine(function* ({ cwd }) {
    const file = put(join(cwd, "a.json"), '{"password": hunter2, "messages": []}')
    for (const action of ["import", "convert", "validate"]) {
      const refusal = yield* orlop(["trace", action, file])
      expect(refusal).toMatchObject({ exitCode: 65, json: { message: expect.stringContaining("is not JSON") } })
      expect(JSON.stringify(refusal)).not.toContain("hunter2")
    }
  }),
)

it.effect(
  "a statement may come from a file, as an editor saved it",
  onMachine(function* () {
    const query = (stdin) => orlop(["trace", "query", "-"], { stdin })
    expect((yield* query("\ufeff-- a note\r\nselect 'é' as word;\r\n")).json).toEqual([{ word: "é" }])
    expect((yield* query("-- a note\nexplain select 1")).exitCode).toBe(0)
    expect((yield* query("select 1\0 where false")).json.message).toContain("NUL")
    expect((yield* query(`select 1${" ".repeat(200_000)}`)).json.error).toBe("query_too_large")
  }),
)

it.effect(
  "input past a limit costs only itself",
  onMachine(function* ({ rollout, cwd }) {
    const deep = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`
    const call = codex.item("function_call", { call_id: "c", name: "shell", arguments: deep })
    rollout(orderedId(1), [call, codex.output("c", `{"output":${deep}}`), codex.tokens([10, 1])])
    expect((yield* total).output).toBe(1)
    expect((yield* orlop(["trace", "search", "a ".repeat(2001)])).exitCode).toBe(64)

    const huge = put(join(cwd, "huge.json"), '{"info": {"id": "')
    truncateSync(huge, 256_000_001)
    expect((yield* orlop(["trace", "import", huge])).json.message).toContain("over the limit of 256 MB")

    const wrong = put(join(cwd, "a.json"), [trajectory("s", null, Array(200).fill({ source: "robot" }))])
    const { json } = yield* orlop(["trace", "validate", wrong])
    expect([json.message.split("\n").length, json.detail.errors.length]).toEqual([52, 200])
  }),
)

it.effect(
  "hints keep the corpus and the folder that were named",
  onMachine(function* ({ cwd }) {
    const root = ["--corpus-root", "other corpus"]
    const hintOf = (line) =>
      Effect.gen(function* () {
        const { stdout, stderr } = yield* runCli(["trace", ...line.split(" "), ...root])
        const hint = /^(?:next|hint): (.*)/m.exec(stdout + stderr)?.[1]
        expect(hint, line).toContain(" --corpus-root 'other corpus'")
        expect(yield* mistakeIn(hint), hint).toBeUndefined()
        return hint
      })
    put(join(cwd, "logs/s.jsonl"), claude.run("1", "make", "error: no rule", true))
    expect(yield* hintOf("status --source-root logs --format table")).toContain("--source-root logs")
    for (const line of ["list --format table", "import logs/s.jsonl", "show s", "show nothing"]) yield* hintOf(line)
    for (const line of ["materialize", "usage", "list", "failures", "search rule", "search rule --mode vector"])
      yield* hintOf(`${line} --format table`)
    expect(yield* sync()).toMatchObject({ sessions: 0 })
  }),
)
