import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { definitions, exampleOf } from "../../src/trace/sql/definitions.ts"
import { answer, orlop } from "../support/cli.ts"
import { at, claude, codex, column, onMachine, orderedId, put, sql, sync } from "./fixtures.ts"

const { user, assistant, use, result, run } = claude
const failure = (query) => orlop(["trace", "query", query])

describe("the sandbox", () => {
  it.effect(
    "refuses whatever could write, read a file or change a setting, and runs none of it",
    onMachine(function* ({ session, cwd }) {
      session("s", run("1", "ls", "out"))
      const folder = join((yield* sync()).corpus_root, "segments")
      const granted = join(
        folder,
        readdirSync(folder).find((name) => name.includes("steps")),
      )
      const before = readFileSync(granted)
      const [outside, fresh] = [put(join(cwd, "private.csv"), "a\n1\n"), join(cwd, "new.csv")]
      for (const query of [
        `copy (from steps) to '${granted}' (use_tmp_file false)`,
        `explain analyze copy (from steps) to '${granted}' (use_tmp_file false)`,
        `/* x */ explain (analyze) copy (from steps) to '${granted}'`,
        `from steps; copy steps to '${fresh}'`,
        `select * from steps, enable_logging(storage = 'file', storage_path = '${granted}')`,
        `with a as (select (from query('select 1'))) from a`,
        `from read_text('${outside}')`,
        `from '${outside}'`,
        `from glob('${cwd}/*')`,
        `attach '${fresh}'`,
        `export database '${cwd}'`,
        "load json",
        "set enable_external_access = true",
        "pragma enable_profiling",
        "create table t as select 1",
        "call checkpoint()",
      ]) {
        expect(yield* failure(query), query).toMatchObject({ exitCode: 2, json: { error: "sandbox_refused" } })
      }
      expect(readFileSync(granted)).toEqual(before)
      expect(existsSync(fresh)).toBe(false)
      for (const query of [
        "describe steps",
        "summarize tool_calls",
        "explain select 1;",
        "explain (analyze, format json) (select 1)",
        "show tables",
        "pivot steps on source in ('agent') using count(*) group by session_id",
      ]) {
        expect((yield* sql(query)).length, query).toBeGreaterThan(0)
      }
    }),
  )

  it.effect(
    "tells a syntax error from an unknown name, a late failure and too much",
    onMachine(function* () {
      expect((yield* failure("selct 1")).exitCode).toBe(64)
      expect((yield* failure("select 1; select 2")).exitCode).toBe(64)
      expect(yield* failure("from sesions")).toMatchObject({
        exitCode: 65,
        json: { message: expect.stringContaining("did you mean sessions") },
      })
      expect(yield* failure("from tool_rnk(30)")).toMatchObject({
        exitCode: 65,
        json: { message: expect.stringContaining("did you mean tool_rank") },
      })
      expect((yield* failure("select nope from steps")).exitCode).toBe(65)
      expect(yield* failure("select if(i < 900000, i, error('late')) from range(950000) t(i)")).toMatchObject({
        exitCode: 65,
        json: { message: "late" },
      })
      expect((yield* failure("from range(10000000000)")).json.error).toBe("query_too_large")
      yield* answer(["config", "set", "trace.query_memory_mb", "64"])
      expect((yield* failure("select count(distinct md5(i::text)) from range(50000000) t(i)")).json.error).toBe(
        "query_too_large",
      )
    }),
  )
})

it.effect(
  "values are plain JSON, and CSV cells cannot run as formulas",
  onMachine(function* () {
    expect(
      yield* sql(
        "select 1::hugeint as a, 1.5 as b, timestamp '2026-01-02 03:04:05' as c, date '2026-01-02' as d, [{'n': 2::bigint}] as e, 9007199254740993 as f, list_transform([1], x -> x + 1) as g, ago('1 hour') as h",
      ),
    ).toEqual([
      {
        a: 1,
        b: 1.5,
        c: "2026-01-02T03:04:05.000Z",
        d: "2026-01-02",
        e: [{ n: 2 }],
        f: "9007199254740993",
        g: [2],
        h: "2026-01-15T11:00:00.000Z",
      },
    ])
    expect((yield* runCli(["trace", "query", "select '=1+1' as t, -1 as n", "--format", "csv"])).stdout).toBe(
      "t,n\n'=1+1,-1\n",
    )
  }),
)

it.effect(
  "every view and macro exists in an empty corpus, with the columns that the schema lists",
  onMachine(function* () {
    for (const definition of definitions.filter(({ category }) => category !== "scalar-macro")) {
      const described = yield* sql(`describe ${exampleOf(definition)}`)
      const actual = described.map(({ column_name, column_type }) => ({
        name: column_name,
        type: column_type.replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ"),
      }))
      expect(actual, definition.name).toEqual(definition.columns)
    }
  }),
)

it.effect(
  "todos, tasks, skills and outcomes are read out of the calls",
  onMachine(function* ({ session, rollout }) {
    const todos = (id, ...states) =>
      use(id, "TodoWrite", { todos: states.map((status, n) => ({ content: `todo ${n}`, status })) })
    session(
      "work",
      [
        user("<command-name>/review:deep</command-name>\n<command-args>now</command-args>"),
        user("please"),
        assistant("m1", [
          todos("toolu_1", "pending", "pending"),
          use("toolu_2", "Skill", { skill: "review:deep" }),
          use("toolu_3", "Skill", { skill: "init" }),
        ]),
        assistant("m2", [
          todos("toolu_4", "completed", "pending"),
          use("toolu_5", "TaskCreate", { subject: "ship" }),
          use("toolu_6", "Task"),
        ]),
        result("toolu_5", "Task #7 created"),
        assistant("m3", [
          use("toolu_7", "TaskUpdate", { taskId: "7", status: "in_progress" }),
          use("toolu_8", "TaskUpdate", { taskId: "7", status: "completed" }),
        ]),
        user("[Request interrupted by user]"),
        user("thanks"),
      ].map((record, n) => ({ ...record, timestamp: at(n) })),
    )
    session(
      "audit",
      [user("You are auditing an agent turn"), assistant("m4", '```json\n{"ok": false}')].map((record, n) => ({
        ...record,
        timestamp: at(n),
      })),
    )
    rollout(orderedId(1), [codex.meta(orderedId(1)), codex.say("user", "go"), codex.call("c", "shell", {})])
    yield* sync()

    expect(
      yield* sql(
        "select todo_velocity(session_id) as velocity, subagent_fanout(session_id) as fanout from sessions where agent = 'claude-code' order by session_id",
      ),
    ).toEqual([
      { velocity: null, fanout: 0 },
      { velocity: 0.5, fanout: 1 },
    ])
    expect(yield* column("select snapshot_ix from todo_events order by 1")).toEqual([1, 2, 3, 4])
    expect(yield* sql("from tasks_state_current")).toMatchObject([
      { task_id: "7", subject: "ship", status: "completed" },
    ])
    expect(yield* sql("from skill_source_mix(1)")).toEqual([
      { skill_id: "review:deep", skill_name: "deep", n_tool: 1, n_slash: 1, n_total: 2 },
    ])
    expect(yield* sql("from skill_rank(1)")).toMatchObject([
      { plugin: "review", n: 2, sessions: 1 },
      { skill_name: "init", is_builtin: true },
    ])
    expect(yield* sql("from session_outcomes order by session_id")).toMatchObject([
      { kind: "one_shot_job", outcome: "clean_end" },
      { kind: "turn_audit", outcome: "block" },
      { kind: "interactive", outcome: "interrupted", human_turns: 2, interrupts: 1 },
    ])
    expect(yield* sql("from tool_rank(0.01)")).toEqual([])
    expect(yield* sql("from tool_rank(1)", "--agent", "codex")).toEqual([{ tool_name: "shell", n: 1 }])
  }),
)
