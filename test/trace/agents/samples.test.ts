// Real sessions of every agent, against totals that were worked out apart from Orlop.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../../src/hosts/testing/mod.ts"
import { answer } from "../../support/cli.ts"
import { hasPublicData, publicData } from "../../support/data.ts"
import { column, onMachine, put, sql, sync } from "../fixtures.ts"

const expected = hasPublicData ? JSON.parse(readFileSync(publicData("agents/expected.json"), "utf8")) : {}
const UNKNOWN = { input: null, output: null, cache_creation: null, cache_read: null }

const wanted = Object.fromEntries(
  Object.entries(expected).flatMap(([agent, sessions]) =>
    Object.entries(sessions).map(([id, { tokens, tool_calls, failed_calls, cache_creation_plus_read }]) => [
      id,
      { agent, ...(tokens ?? UNKNOWN), cache_unsplit: cache_creation_plus_read, tool_calls, failed_calls },
    ]),
  ),
)

const install = (home: string) => {
  for (const agent of Object.keys(expected)) cpSync(publicData("agents", agent), home, { recursive: true })
}

const CALLS = `
  select session_id, count(*) as tool_calls, sum(is_error::integer) as failed_calls
  from tool_calls left join tool_results using (session_id, step_id, tool_use_id) group by all`

const figures = (...flags) =>
  Effect.gen(function* () {
    const { sessions } = yield* answer(["trace", "list", ...flags])
    const calls = new Map((yield* sql(CALLS, ...flags)).map(({ session_id, ...counts }) => [session_id, counts]))
    return Object.fromEntries(
      sessions.map(({ session_id, agent, input, output, cache_creation, cache_read, cache_unsplit }) => [
        session_id,
        {
          ...{ agent, input, output, cache_creation, cache_read, cache_unsplit },
          ...(calls.get(session_id) ?? { tool_calls: 0, failed_calls: 0 }),
        },
      ]),
    )
  })

const onSamples = (body) =>
  onMachine(function* (machine) {
    install(machine.env.HOME)
    yield* body(machine)
  })

describe.skipIf(!hasPublicData)("the samples", () => {
  it.effect(
    "are found with no setting, and have their tokens, calls and failed calls",
    onSamples(function* () {
      expect(yield* figures()).toEqual(wanted)
      expect(yield* answer(["trace", "status"])).toMatchObject({ unknown_records: [], unreadable: [], bad_lines: 0 })
      expect(yield* sync()).toMatchObject({ files_read: 0 })
    }),
  )

  it.effect(
    "give the same from a folder that is named, and count once when they are also in their own",
    onMachine(function* ({ env, cwd }) {
      install(join(cwd, "copy"))
      expect(yield* sync("--source-root", join(cwd, "copy"))).toMatchObject({ unreadable: [] })
      expect(yield* figures()).toEqual(wanted)
      install(env.HOME)
      expect(yield* figures()).toEqual(wanted)
    }),
  )

  it.effect(
    "give the same when each file is imported or converted",
    onMachine(function* ({ cwd }) {
      install(cwd)
      const files = readdirSync(cwd, { recursive: true })
        .filter((path) => /\.(?:jsonl|db)$|(?:history|\.messages|T-[\w-]+|chatSessions.*)\.json$/.test(path))
        .filter((path) => !path.includes("agent-0"))
      yield* answer(["trace", "import", ...files])
      expect(yield* figures()).toEqual(wanted)
      for (const file of files.filter((path) => !path.endsWith(".db"))) {
        const { session_id, final_metrics } = yield* answer(["trace", "convert", file])
        expect(final_metrics.total_completion_tokens ?? 0, file).toBe(wanted[session_id].output ?? 0)
      }
    }),
  )

  it.effect(
    "export as valid ATIF, which imports with the same figures and costs",
    onSamples(function* ({ cwd }) {
      const files = []
      for (const id of Object.keys(wanted)) {
        const { stdout, exitCode } = yield* runCli(["trace", "export", id, "--format", "atif"])
        expect(exitCode, id).toBe(0)
        files.push(put(join(cwd, `${id}.json`), stdout))
      }
      // An import validates each.
      const other = ["--corpus-root", join(cwd, "other")]
      yield* answer(["trace", "import", ...files, ...other])
      expect(yield* figures(...other)).toEqual(wanted)
      const { total } = yield* answer(["trace", "usage"])
      expect((yield* answer(["trace", "usage", ...other])).total).toEqual(total)

      const cursor = JSON.parse(
        readFileSync(
          files.find((file) => file.includes("000000000001")),
          "utf8",
        ),
      )
      expect(cursor.final_metrics).toEqual({ total_steps: 11, extra: { unknown_tokens: Object.keys(UNKNOWN) } })
    }),
    60_000,
  )

  it.effect(
    "show what is not recorded as unknown in every report",
    onSamples(function* () {
      const cursor = ["--agent", "cursor"]
      const lacking = { ...UNKNOWN, cost_usd: null, unknown_tokens: Object.keys(UNKNOWN) }
      expect(yield* answer(["trace", "usage", "--by", "agent", ...cursor])).toMatchObject({
        rows: [lacking],
        total: lacking,
      })
      expect((yield* runCli(["trace", "usage", "--format", "table", ...cursor])).stdout).toMatch(
        /total( +unknown){5}\n/,
      )
      expect(yield* answer(["trace", "failures", ...cursor])).toMatchObject({ unknown_for: ["cursor"] })
      expect(yield* column("select distinct total_cost_usd from sessions where agent = 'cursor'")).toEqual([null])
      expect(
        yield* column("select sum(prompt_tokens) from steps join sessions using (session_id) where agent = 'cursor'"),
      ).toEqual([null])

      const { total } = yield* answer(["trace", "usage"])
      expect(total).toMatchObject({ output: 35_371, cost_usd: null, unknown_tokens: Object.keys(UNKNOWN) })
      expect(yield* answer(["trace", "profile"])).toMatchObject({
        total_usd: expect.closeTo(total.priced_cost_usd, 6),
        responses: total.responses,
        unknown_tokens: total.unknown_tokens,
      })
      const digest = (yield* runCli(["digest", "--days", "900"])).stdout
      expect(digest).toMatch(/\$[\d.]+\+ at API prices.*K\+ tokens.*\n.* not recorded by vscode-copilot\./)
      // Of the one session that records its cache: 71,936 of 90,571.
      expect(digest).toContain("79% cache hits")

      // A session's total is known, although no one response's share is.
      const droid = (yield* answer(["trace", "usage", "--agent", "droid"])).total
      expect(droid).toMatchObject({ output: 1777, cost_usd: droid.priced_cost_usd })
      expect(droid).not.toHaveProperty("unknown_tokens")
    }),
  )

  it.effect(
    "do not take a session's total for one step's context",
    onSamples(function* () {
      const { course } = yield* answer(["trace", "show", "7df5bcf0", "--page", "1"])
      expect([new Set(course.context_tokens), course.costliest_steps]).toEqual([new Set([null]), []])
    }),
  )

  it.effect(
    "keep their figures when the catalog is rebuilt from Parquet alone",
    onSamples(function* ({ env }) {
      const before = yield* figures()
      const { corpus_root } = yield* answer(["trace", "status"])
      for (const name of readdirSync(env.HOME).filter((each) => /^(?:\.|Library)/.test(each)))
        if (!corpus_root.startsWith(join(env.HOME, name))) rmSync(join(env.HOME, name), { recursive: true })
      for (const file of readdirSync(corpus_root, { recursive: true }).filter((path) =>
        /catalog\.db|contents\.sqlite/.test(path),
      ))
        rmSync(join(corpus_root, file))
      yield* sync()
      // Parquet does not tell Kilo's rows from OpenCode's.
      const renamed = JSON.parse(JSON.stringify(before).replaceAll('"kilo"', '"opencode"'))
      expect(yield* figures()).toEqual(renamed)
    }),
  )
})
