import { readdirSync, readFileSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { cellRedactor } from "../../src/trace/publish/tables.ts"
import { isReading } from "../../src/trace/publish/trino.ts"
import { answer, orlop } from "../support/cli.ts"
import { jsonServer } from "../support/json-server.ts"
import { redactSecrets } from "../support/secrets.ts"
import { append, claude, claudePath, onMachine, put, sql, sync } from "./fixtures.ts"
import { chat, publish, published, sessionsIn } from "./published.ts"

const { user, assistant, use, result, run } = claude

const files = (folder) => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".parquet"))

describe("publishing", () => {
  it.each([
    { headers: { Cookie: "session=hunter2hunter2" } },
    { headers: { Authorization: ["Basic hunter2hunter2"] } },
    { password: ["hunter2"] },
    { auth: "hunter2hunter2hunter2hunter2" },
    { password: "one\nhunter2" },
  ])("knows a secret by its name in %j", (input) => {
    const safe = cellRedactor(redactSecrets, { name: "tool_input", type: "JSON" })(JSON.stringify(input))
    expect(safe).not.toContain("hunter2")
    expect(Object.keys(JSON.parse(safe))).toEqual(Object.keys(input))
  })

  it.effect(
    "needs no more memory for more days, and clears what a killed run left",
    onMachine(function* ({ session, cwd }) {
      const token = `ghp_${"a1B2".repeat(9)}`
      for (let day = 0; day < 150; day++) {
        const timestamp = new Date(Date.UTC(2025, 0, 1 + day)).toISOString()
        session(`s${day}`, [user(day % 2 ? token : "plain", { timestamp }), user("more", { timestamp })])
      }
      const { corpus_root } = yield* sync()
      yield* answer(["config", "set", "trace.query_memory_mb", "128"])
      const folder = join(cwd, "shared")
      expect(yield* publish(folder)).toMatchObject({ days_written: 150 })
      expect([files(join(folder, "steps")).length, files(join(folder, "tool_calls")).length]).toEqual([150, 0])

      put(join(corpus_root, "publishing/steps/left.parquet"), token)
      expect(yield* publish(folder)).toMatchObject({ days_written: 0 })
      expect(readdirSync(corpus_root)).not.toContain("publishing")
    }),
  )

  it.effect(
    "redacts every text, keeps JSON whole, and keeps the totals",
    onMachine(function* ({ session, cwd }) {
      const token = `ghp_${"a1B2".repeat(9)}`
      session("s", [
        user(`use ${token}`),
        assistant("m1", [
          use("t1", "Http", { password: "hunter2", env: { [token]: 1 }, body: 'a\nDB_PASSWORD="hunter2"' }),
        ]),
        result("t1", `line\n${token}`),
        ...run("2", "ls", "plain 🚀"),
      ])
      const folder = join(cwd, "it's shared")
      expect((yield* orlop(["trace", "publish", folder, "--no-refresh"])).exitCode).toBe(2)
      yield* sync()
      yield* publish(folder)
      const quoted = folder.replace("'", "''")
      for (const table of new Set(files(folder).map((name) => name.split("/")[0])))
        expect(JSON.stringify(yield* published(quoted, table)), table).not.toMatch(/a1B2|hunter2/)
      expect((yield* published(quoted, "tool_calls", "tool_input")).map((row) => JSON.parse(row.tool_input))).toEqual([
        { command: "ls" },
        { password: "[redacted]", env: { "[redacted]": 1 }, body: 'a\nDB_PASSWORD="[redacted]"' },
      ])
      expect(yield* published(quoted, "tool_results", "content")).toContainEqual({ content: '"plain 🚀"' })
      const totals = "count(*)::int as n, sum(prompt_tokens)::int as input, max(ts)::varchar as last"
      expect(yield* published(quoted, "steps", totals)).toEqual(yield* sql(`select ${totals} from steps`))
    }),
  )

  it.effect(
    "writes only the days that changed, mends a missing file, and withdraws what is forgotten",
    onMachine(function* ({ session, cwd }) {
      const growing = session("growing", chat(1, "growing"))
      session("private", chat(1, "private"))
      session("alone", chat(2, "alone"))
      session("steady", chat(3, "steady"))
      const folder = join(cwd, "shared")
      yield* sync()
      expect(yield* publish(folder)).toMatchObject({ sessions: 4, days_written: 3 })
      const steady = files(folder).filter((name) => name.includes("01-03"))
      const inodes = () => steady.map((name) => statSync(join(folder, name)).ino)
      const before = inodes()
      expect(yield* publish(folder)).toMatchObject({ days_written: 0 })

      append(growing, [user("more")])
      yield* sync()
      expect(yield* publish(folder)).toMatchObject({ days_written: 1 })
      expect(yield* sessionsIn(folder, "steps")).toHaveLength(9)

      const [victim] = files(folder).filter((name) => name.includes("01-02"))
      put(join(folder, victim.replace("2026-01-02", ".2026-01-02")), readFileSync(join(folder, victim)))
      yield* answer(["trace", "forget", "private", "alone", "--force", "-m", "not for sharing"])
      for (const table of ["sessions", "steps", "messages"])
        expect(new Set(yield* sessionsIn(folder, table))).toEqual(new Set(["growing", "steady"]))
      expect(files(folder).filter((name) => name.includes("01-02"))).toEqual([])
      expect(inodes()).toEqual(before)
      expect(yield* publish(folder)).toMatchObject({ sessions: 2, withdrawn: 0, days_written: 0 })

      rmSync(join(folder, steady[0]))
      expect(yield* publish(folder)).toMatchObject({ days_written: 1 })
      expect(yield* answer(["trace", "publish", folder, "--agent", "codex"])).toMatchObject({ withdrawn: 2 })
      expect(files(folder)).toEqual([])
    }),
  )

  it.effect(
    "a session on two machines is published once, and leaves when either forgets it",
    onMachine(function* ({ session, cwd }) {
      const other = { env: { ORLOP_TRACE_CORPUS_ROOT: join(cwd, "b"), CLAUDE_CONFIG_DIR: join(cwd, "bc") } }
      const [shared, folder] = [chat(1, "both"), join(cwd, "shared")]
      session("both", shared)
      const copy = put(claudePath(other.env, "both.jsonl"), shared)
      put(claudePath(other.env, "theirs.jsonl"), chat(1, "theirs"))
      const theirTurn = Effect.zipRight(answer(["trace", "materialize"], other), publish(folder, other))
      yield* sync()
      yield* publish(folder)
      expect(yield* theirTurn).toMatchObject({ sessions: 1, left_to_others: 1 })
      append(copy, [user("went on there")])
      yield* theirTurn
      expect(yield* publish(folder)).toMatchObject({ sessions: 1, withdrawn: 0 })
      expect(yield* sessionsIn(folder, "steps")).toEqual(["both", "both", "both", "theirs", "theirs"])
      yield* answer(["trace", "forget", "both", "--force", "-m", "private"])
      yield* publish(folder)
      yield* theirTurn
      expect(yield* sessionsIn(folder)).toEqual(["theirs"])
    }),
  )
})

describe("the Trino client", () => {
  it.each([
    ["  -- why\n(SELECT*FROM steps)", true],
    ["/* a */ with x as (select 1) table x", true],
    ["explain (type io, format json) select 1", true],
    ["explain analyze insert into steps select 1", false],
    ["/* select */ drop table steps", false],
    ["-- select\rcall system.runtime.kill_query('x')", false],
  ])("%j is a reading statement: %s", (statement, expected) => expect(isReading(statement)).toBe(expected))

  it.effect(
    "follows pages, gives cells as DuckDB does, classifies errors, and stays on its host",
    onMachine(function* () {
      const query = (text, ...flags) => orlop(["trace", "query", "--engine", "trino", text, ...flags])
      expect((yield* query("select 1")).exitCode).toBe(78)
      const columns = [
        { name: "ts", type: "timestamp(3)" },
        { name: "n", type: "bigint" },
        { name: "cost", type: "decimal(3,2)" },
      ]
      const rows = '[["2026-01-02 10:00:00.000", 9007199254740993, "1.50"]]'
      const trino = yield* Effect.promise(() =>
        jsonServer(({ method, url, body }) => {
          if (body.startsWith("CALL")) return [200, {}]
          if (method === "POST") return [200, { nextUri: `${url.origin}/page` }]
          return trino.requests.length === 3
            ? [503, ""]
            : [200, `{"columns":${JSON.stringify(columns)},"data":${rows}}`]
        }),
      )
      yield* answer(["config", "set", "trino.url", trino.url])
      expect((yield* query("select * from steps;")).json).toEqual([
        { ts: "2026-01-02T10:00:00.000Z", n: "9007199254740993", cost: 1.5 },
      ])
      expect(trino.requests.map(({ body }) => body)).toEqual([
        expect.stringContaining("'steps'"),
        "select * from steps",
        "",
        "",
      ])
      expect((yield* query("drop table steps")).exitCode).toBe(2)
      expect((yield* query("select 1", "--agent", "codex")).exitCode).toBe(64)

      const elsewhere = yield* Effect.promise(() => jsonServer(() => [200, {}]))
      const failing = (errorName, errorType) => [200, { error: { message: "no", errorName, errorType } }]
      for (const [reply, exitCode] of [
        [failing("SYNTAX_ERROR", "USER_ERROR"), 64],
        [failing("COLUMN_NOT_FOUND", "USER_ERROR"), 65],
        [failing("SERVER_STARTING_UP", "INTERNAL_ERROR"), 69],
        [[401, ""], 4],
        [[200, { nextUri: `${elsewhere.url}/page` }], 78],
      ]) {
        trino.override = () => reply
        expect((yield* query("select 1")).exitCode).toBe(exitCode)
      }
      expect(elsewhere.requests).toEqual([])
    }),
  )
})
