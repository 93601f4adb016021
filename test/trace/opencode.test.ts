import { copyFileSync, mkdirSync, readdirSync, readFileSync, utimesSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { chargeOf } from "../../src/trace/agents/opencode/mod.ts"
import { answer, orlop } from "../support/cli.ts"
import { hasPublicData, publicData } from "../support/data.ts"
import { column, onMachine, put, sql, sync, total, usageBy } from "./fixtures.ts"
import {
  defaultDatabase,
  openDatabase,
  prompt,
  response,
  T0,
  text,
  tool,
  VERSION_1,
  VERSION_2,
} from "./opencode-fixtures.ts"

const turn = (second, output) => [prompt(second, text(`Ask ${second}`)), response(second + 1, { input: 100, output })]
const outputs = Effect.map(usageBy("session"), (rows) =>
  Object.fromEntries(Object.entries(rows).map(([id, { output }]) => [id, output])),
)
const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "hex")]))

describe("finding and opening the database", () => {
  it.effect(
    "a running OpenCode's new rows and changed rows are read, and only their session is",
    onMachine(function* ({ env }) {
      const store = openDatabase(defaultDatabase(env))
      store.session("ses_a", turn(1, 5))
      store.session("ses_b", turn(3, 7))
      expect(yield* outputs).toEqual({ ses_a: 5, ses_b: 7 })
      expect(yield* sync()).toMatchObject({ files_read: 0 })

      store.add("ses_a", turn(5, 20))
      expect(yield* sync()).toMatchObject({ files_read: 1 })
      store.database.exec(`update message set data = json_set(data, '$.tokens.output', 9), time_updated = ${T0 + 9000}
        where session_id = 'ses_b' and data ->> 'role' = 'assistant'`)
      expect(yield* sync()).toMatchObject({ files_read: 1 })

      store.database.exec("delete from session where id = 'ses_a'; begin immediate; delete from message")
      expect(yield* outputs).toEqual({ ses_a: 25, ses_b: 9 })
      expect(yield* answer(["trace", "status"])).toMatchObject({ sources_gone: 1, stale: false })
    }),
  )

  it.effect(
    "an old session that goes on is seen among many newer ones",
    onMachine(function* ({ env }) {
      const store = openDatabase(defaultDatabase(env))
      for (let n = 0; n < 60; n++) store.session(`ses_${n}`, turn(2 * n, 1), { time_updated: T0 + n })
      yield* sync()
      store.add("ses_0", turn(200, 40))
      expect(yield* total).toMatchObject({ output: 100 })
    }),
  )

  it.effect(
    "its folder is left as it was, whichever of its files are there",
    onMachine(function* ({ cwd }) {
      const live = join(cwd, "live/opencode.db")
      const store = openDatabase(live)
      const check = (name, suffixes) =>
        Effect.gen(function* () {
          const folder = join(cwd, name)
          mkdirSync(folder)
          for (const suffix of suffixes) copyFileSync(live + suffix, join(folder, `opencode.db${suffix}`))
          const before = contentsOf(folder)
          expect(yield* sync("--source-root", folder)).toMatchObject({
            materialized: expect.any(Number),
            unreadable: [],
          })
          expect(yield* outputs).toHaveProperty(name)
          expect(contentsOf(folder)).toEqual(before)
        })
      store.session("killed", turn(1, 1))
      yield* check("killed", ["", "-wal", "-shm"])
      store.session("copied?#%", turn(3, 1))
      yield* check("copied?#%", ["", "-wal"])
      store.session("closed", turn(5, 1))
      store.database.close()
      yield* check("closed", [""])
    }),
  )

  it.effect(
    "a database that has not changed is not opened",
    onMachine(function* ({ env }) {
      const path = defaultDatabase(env, "opencode-local.db")
      const store = openDatabase(path)
      store.session("ses_a", turn(1, 5))
      store.database.close()
      utimesSync(path, 1000, 1000)
      yield* sync()
      put(path, Buffer.alloc(readFileSync(path).length, "x"))
      utimesSync(path, 1000, 1000)
      expect(yield* sync()).toMatchObject({ files_read: 0, unreadable: [] })
      utimesSync(path, 2000, 2000)
      expect((yield* orlop(["trace", "materialize"])).json.unreadable).toEqual([
        { path, reason: "file is not a database" },
      ])
    }),
  )

  it.effect(
    "OPENCODE_DB names a file in the data folder",
    onMachine(
      function* ({ env }) {
        openDatabase(defaultDatabase(env, "work.sqlite")).session("ses_a", turn(1, 5))
        expect(yield* outputs).toEqual({ ses_a: 5 })
      },
      { env: { OPENCODE_DB: "work.sqlite" } },
    ),
  )

  it.effect(
    "tables that are not understood are named, and a bad row costs only itself",
    onMachine(function* ({ env }) {
      openDatabase(defaultDatabase(env, "opencode-a.db"), "create table session_v9 (id text)")
      openDatabase(defaultDatabase(env, "opencode-b.db"), VERSION_1.replace("parent_id", "mother_id"))
      openDatabase(defaultDatabase(env, "opencode-new.db"), "")
      const store = openDatabase(defaultDatabase(env))
      store.session("ses_a", [...turn(1, 5), ...turn(3, 7)])
      store.database.exec(`update message set data = substr(data, 1, 30) where data ->> '$.tokens.output' = 5`)
      const { exitCode, json } = yield* orlop(["trace", "materialize"])
      expect([exitCode, json.bad_lines]).toEqual([5, 1])
      expect(json.unreadable.map(({ reason }) => reason)).toEqual([
        expect.stringContaining("a version of opencode that Orlop does not read"),
        expect.stringContaining("no such column: parent_id"),
      ])
      expect((yield* answer(["trace", "usage", "--no-refresh"])).total.output).toBe(7)
    }),
  )

  it.effect(
    "excluded and forgotten sessions stay out of a pass and of an import",
    onMachine(function* ({ env }) {
      const path = defaultDatabase(env)
      const store = openDatabase(path)
      store.session("ses_kept", turn(1, 1))
      store.session("ses_gone", turn(3, 2))
      store.session("ses_private", turn(5, 4), { directory: "/srv/private/app" })
      yield* answer(["config", "set", "trace.exclude", "/srv/private"])
      yield* sync()
      yield* answer(["trace", "forget", "ses_gone", "--force", "-m", "a test"])
      store.add("ses_gone", turn(7, 8))
      store.session("ses_child", turn(9, 16), { parent_id: "ses_gone" })
      for (const _ of [1, 2]) expect((yield* sync()).skipped).toMatchObject({ excluded: 1, forgotten: 1 })
      expect((yield* answer(["trace", "import", path])).imported).toMatchObject([{ session_id: "ses_kept" }])
      expect(yield* outputs).toEqual({ ses_kept: 1 })
      yield* answer(["config", "unset", "trace.exclude"])
      expect(yield* outputs).toEqual({ ses_kept: 1, ses_private: 4 })
    }),
  )
})

describe("counting", () => {
  it.effect(
    "subagents count with their session, and a fork's copies once",
    onMachine(function* ({ env }) {
      const store = openDatabase(defaultDatabase(env))
      const start = tool("task", { prompt: "Look" }, { metadata: { sessionId: "ses_child" } })
      const history = [
        prompt(1, text("Tidy the cart")),
        response(2, { output: 1 }, [start]),
        response(20, { output: 2 }, [tool("read", {})]),
      ]
      store.session("ses_z", history)
      store.session("ses_child", turn(3, 4), { parent_id: "ses_z", title: "Look (@general)" })
      store.session("ses_grandchild", turn(5, 8), { parent_id: "ses_child" })
      store.session("ses_fork", [...history, ...turn(40, 16)], { time_created: T0 + 30_000 })
      expect(yield* outputs).toEqual({ ses_z: 15, ses_fork: 16 })
      expect(yield* sql("select session_id, title from sessions order by 1")).toEqual([
        { session_id: "ses_fork", title: "Ask 40" },
        { session_id: "ses_z", title: "Tidy the cart" },
      ])
      expect(yield* column("select message from human_turns order by ts")).toEqual(["Tidy the cart", "Ask 40"])
      expect(yield* column("select session_id from tool_calls")).toEqual(["ses_z", "ses_z"])
      expect(yield* column("select agent_id from subagents where parent_tool_call_id is not null")).toEqual([
        "ses_child",
      ])
    }),
  )

  it.effect(
    "a session that is both exported and in the database counts once, as the database has it",
    onMachine(function* ({ env, cwd }) {
      const exported = (id, messages, parentID) =>
        put(join(cwd, `exports/${id}.json`), JSON.stringify({ info: { id, parentID }, messages }, null, 8))
      const files = [exported("ses_a", turn(1, 1)), exported("ses_child", turn(3, 2), "ses_a")]
      yield* answer(["trace", "import", ...files])
      expect(yield* outputs).toEqual({ ses_a: 3 })
      yield* sync("--source-root", "exports")
      const store = openDatabase(defaultDatabase(env))
      store.session("ses_a", [...turn(1, 1), ...turn(5, 4)])
      store.session("ses_child", turn(3, 2), { parent_id: "ses_a" })
      expect(yield* outputs).toEqual({ ses_a: 7 })
      yield* answer(["trace", "import", ...files])
      expect(yield* outputs).toEqual({ ses_a: 7 })
      expect(yield* column("select count(*) from steps")).toEqual([6])
    }),
  )

  it.effect(
    "responses that were counted stay counted once /undo has deleted them",
    onMachine(function* ({ env }) {
      const store = openDatabase(defaultDatabase(env))
      const undo = (session, second) =>
        store.database.exec(
          `delete from message where session_id = '${session}' and time_created >= ${T0 + second * 1000}`,
        )
      const history = [...turn(1, 1), ...turn(3, 2)]
      store.session("ses_a", history)
      store.session("ses_fork", [...history, ...turn(20, 4)], { time_created: T0 + 10_000 })
      expect(yield* outputs).toEqual({ ses_a: 3, ses_fork: 4 })
      for (const session of ["ses_a", "ses_fork"]) undo(session, 3)
      store.add("ses_a", turn(30, 8))
      expect(yield* outputs).toEqual({ ses_a: 11, ses_fork: 4 })
      undo("ses_a", 1)
      store.add("ses_a", turn(40, 16))
      yield* sync("--force")
      expect(yield* outputs).toEqual({ ses_a: 27, ses_fork: 4 })
      expect(yield* column("select message from human_turns where session_id = 'ses_a'")).toEqual(["Ask 40"])
      for (const [id, output] of Object.entries(yield* outputs))
        expect((yield* answer(["trace", "export", id])).final_metrics.total_completion_tokens).toBe(output)
      yield* answer(["trace", "forget", "ses_a", "ses_fork", "--force", "-m", "a test"])
      expect(yield* outputs).toEqual({})
    }),
  )

  it.effect(
    "a session's trajectory imports with the same cache writes, and a local model stays free",
    onMachine(function* ({ env, cwd }) {
      openDatabase(defaultDatabase(env)).session("ses_a", [
        prompt(1, text("Go")),
        response(2, { cache: { write: 100_000 } }),
        response(3, { input: 100_000 }, undefined, { providerID: "ollama", modelID: "deepseek-r1" }),
      ])
      const wanted = yield* total
      expect(wanted).toMatchObject({ cache_creation: 100_000, cost_usd: 0.375 })
      const exported = put(join(cwd, "t.json"), JSON.stringify(yield* answer(["trace", "export", "ses_a"])))
      const copy = ["--corpus-root", join(cwd, "copy")]
      yield* answer(["trace", "import", exported, ...copy])
      expect((yield* answer(["trace", "usage", ...copy])).total).toEqual(wanted)
    }),
  )

  it.each([
    ["the total says so", { total: 160, input: 100, output: 50, reasoning: 10 }, 60],
    ["it exceeds the output", { input: 100, output: 5, reasoning: 176 }, 181],
    ["not in older versions", { input: 100, output: 50, reasoning: 10 }, 50],
    ["not where the total leaves it out", { total: 150, input: 100, output: 50, reasoning: 10 }, 50],
  ])("reasoning is added to the output: %s", (_, tokens, output) => {
    expect(chargeOf({ tokens }).usage.output).toBe(output)
  })

  it.each([
    [{ providerID: "anthropic", cost: 0.25 }, null, 0.25],
    [{ providerID: "my-gateway", cost: 0 }, null, null],
    [{ providerID: "ollama", modelID: "deepseek-r1" }, "local", null],
    [{ providerID: "LM Studio" }, "local", null],
    [{ providerID: "llama.cpp" }, "local", null],
    [{ providerID: "local", modelID: "gpt-oss-20b" }, "local", null],
    [{ providerID: "local", modelID: "claude-sonnet-4-5" }, null, null],
    [{ providerID: "ollama-cloud" }, null, null],
    [{ providerID: "ollama", modelID: "gpt-oss:120b-cloud" }, null, null],
    [{ providerID: "llama" }, null, null],
  ])("the tier and recorded cost of %j", (info, tier, recordedUsd) => {
    expect(chargeOf({ ...info, tokens: { input: 1 } })).toMatchObject({ tier, recordedUsd })
  })
})

it.effect(
  "failures are failures, and text that OpenCode added is no person's",
  onMachine(function* ({ env }) {
    const calls = [
      tool("bash", { command: "npm test" }, { output: "error: no cart", metadata: { exit: 1 } }),
      tool("bash", { command: "ls" }, { output: "a.txt", metadata: { exit: 0 } }),
      tool("invalid", { tool: "nosuch" }, { output: "The arguments are invalid" }),
      tool(
        "bash",
        { command: "sleep 9" },
        { output: "terminated command after exceeding timeout 200 ms", metadata: { exit: null } },
      ),
      tool("edit", { filePath: "a.txt" }, { status: "error", error: "not found" }),
    ]
    openDatabase(defaultDatabase(env)).session("ses_a", [
      prompt(1, text("Always use tabs: a file's text", { synthetic: true }), text("Fix it")),
      ...calls.map((call, n) => response(2 + n, { output: 1 }, [call])),
      prompt(10, { type: "compaction" }),
      prompt(11, text("Continue if you have next steps", { synthetic: true }), { type: "hologram" }),
    ])
    yield* sync()
    expect(yield* column("select is_error from tool_results order by ts")).toEqual([true, false, true, true, true])
    expect(yield* column("select message from human_turns")).toEqual(["Fix it"])
    expect(JSON.stringify(yield* answer(["trace", "status"]))).toContain("part/hologram")
  }),
)

it.effect(
  "version 2's tables are read, beside the sessions that only version 1's have",
  onMachine(function* ({ env }) {
    const store = openDatabase(defaultDatabase(env), `${VERSION_1}; ${VERSION_2}`)
    store.session("ses_old", turn(1, 1))
    store.session("ses_moved", turn(3, 2))
    const answered = (second, tokens, content) => ({
      ...{ type: "assistant", model: { id: "gpt-5", providerID: "openai" }, tokens, content },
      time: { created: T0 + second * 1000 },
    })
    const state = { status: "completed", input: { command: "make" }, content: [text("no rule")], metadata: { exit: 2 } }
    store.sessionV2("ses_moved", [
      { type: "user", text: "Build it", time: { created: T0 + 3000 } },
      answered(4, { input: 100, output: 2 }, [text("Done.")]),
      { type: "synthetic", text: "A reminder", time: { created: T0 + 5000 } },
      answered(6, { input: 100, output: 30, reasoning: 10 }, [{ type: "tool", id: "c", name: "shell", state }]),
      { type: "idle" },
    ])
    expect(yield* outputs).toEqual({ ses_old: 1, ses_moved: 42 })
    expect(yield* column("select message from human_turns order by ts")).toEqual(["Ask 1", "Build it"])
    expect(yield* sql("select is_error, exit_code from tool_results")).toEqual([{ is_error: true, exit_code: 2 }])
  }),
)

it.effect.skipIf(!hasPublicData)(
  "real databases give the published tokens, calls and failures",
  onMachine(function* () {
    const expected = JSON.parse(readFileSync(publicData("agents/expected.json"), "utf8")).opencode
    const folder = publicData("agents/opencode/.local/share/opencode")
    yield* answer(["trace", "import", join(folder, "opencode.db")])
    yield* sync("--source-root", join(folder, "opencode-local.db"))
    const usage = yield* usageBy("session")
    expect(Object.keys(usage).sort()).toEqual(Object.keys(expected).sort())
    for (const [id, { tokens, tool_calls, failed_calls }] of Object.entries(expected)) {
      expect(usage[id]).toMatchObject(tokens)
      const counts = `select (select count(*) from tool_calls where session_id = '${id}') as tool_calls,
        (select count(*) from tool_results where session_id = '${id}' and is_error) as failed_calls`
      expect(yield* sql(counts)).toEqual([{ tool_calls, failed_calls }])
    }
  }),
)
