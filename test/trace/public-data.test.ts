import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { coreAgents as agents } from "../../src/trace/agents/mod.ts"
import { validateTrajectory } from "../../src/trace/atif/validate.ts"
import { answer, orlop } from "../support/cli.ts"
import { hasPublicData, publicData } from "../support/data.ts"
import { append, column, onMachine, put, sql, sync, total, usageBy } from "./fixtures.ts"

const folder = (...path) => publicData("transcripts", ...path)
const filesUnder = (root) =>
  readdirSync(root, { recursive: true })
    .filter((name) => /\.jsonl?$/.test(name))
    .sort()
const fourCounts = ({ input, output, cache_creation, cache_read, responses }) => ({
  input,
  output,
  cache_creation,
  cache_read,
  responses,
})
const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]))
const inPlace = {
  env: { CLAUDE_CONFIG_DIR: folder("claude"), CODEX_HOME: folder("codex"), GEMINI_CLI_HOME: folder("gemini") },
}

describe.skipIf(!hasPublicData)("real transcripts", () => {
  const expected = () => JSON.parse(readFileSync(folder("expected.json"), "utf8")).agents
  const opencodeFile = () => folder("opencode", filesUnder(folder("opencode"))[0])

  it.effect(
    "all four agents' tokens, calls and errors are the published ones",
    onMachine(function* () {
      yield* answer(["trace", "import", opencodeFile()])
      const byAgent = yield* usageBy("agent")
      expect(mapValues(byAgent, fourCounts)).toEqual(mapValues(expected(), ({ tokens }) => fourCounts(tokens)))
      // Tokens, and five web searches.
      expect(byAgent["claude-code"].cost_usd).toBeCloseTo(59.42 + 0.05, 2)
      for (const [
        agent,
        { by_model, tokens, tool_calls, tool_errors, failures_without_exit_code = [] },
      ] of Object.entries(expected())) {
        expect(mapValues(yield* usageBy("model", "--agent", agent), fourCounts)).toEqual(
          mapValues(by_model, fourCounts),
        )
        const counts = `select (select sum(completion_tokens) from steps) as output,
        (select count(*) from tool_calls where tool_name <> 'web_search_call') as calls,
        (select count(*) from tool_results where is_error) as errors`
        expect(yield* sql(counts, "--agent", agent), agent).toEqual([
          { output: tokens.output, calls: tool_calls, errors: tool_errors + failures_without_exit_code.length },
        ])
      }
    }, inPlace),
  )

  it.effect(
    "every example runs, and the core views have rows",
    onMachine(function* () {
      yield* sync()
      for (const { name, sql: query, requires } of (yield* answer(["trace", "examples"])).examples) {
        const rows = yield* sql(query)
        if (requires === "core" && !["archived_outputs", "skill_source_mix"].includes(name))
          expect(rows.length, name).toBeGreaterThan(0)
      }
    }, inPlace),
  )

  it.effect(
    "the answers do not depend on the order or the pieces in which files arrive, or on their staying",
    onMachine(function* ({ env, cwd }) {
      const answers = function* (...flags) {
        const { rows } = yield* answer(["trace", "usage", "--by", "session", ...flags])
        const digests = ["steps", "tool_calls", "tool_results", "messages"].map(
          (view) => `(select sum(hash(v)) from ${view} v)::text as ${view}_hash`,
        )
        return [rows, yield* sql(`select ${digests.join()}`, ...flags)]
      }
      const files = Object.entries({ claude: env.CLAUDE_CONFIG_DIR, codex: env.CODEX_HOME })
        .flatMap(([name, home]) =>
          filesUnder(folder(name)).map((file) => ({
            target: join(home, file),
            bytes: readFileSync(folder(name, file)),
          })),
        )
        .toReversed()
      const half = ({ bytes }) => Math.floor(bytes.length / 2)
      for (const round of [0, 1, 2]) {
        for (const file of files.filter((_, n) => n % 3 === round)) put(file.target, file.bytes.subarray(0, half(file)))
        yield* sync()
      }
      for (const round of [1, 0]) {
        for (const file of files.filter((_, n) => n % 2 === round)) append(file.target, file.bytes.subarray(half(file)))
        yield* sync()
      }
      const atOnce = ["--corpus-root", join(cwd, "at-once")]
      yield* sync(...atOnce)
      const wanted = yield* answers(...atOnce)
      expect(yield* answers()).toEqual(wanted)
      for (const home of [env.CLAUDE_CONFIG_DIR, env.CODEX_HOME]) rmSync(home, { recursive: true })
      expect((yield* total).output).toBe(expected()["claude-code"].tokens.output + expected().codex.tokens.output)
      expect(yield* answers()).toEqual(wanted)
    }),
  )

  it.effect(
    "every file converts to a valid trajectory whose loss report adds up",
    onMachine(function* ({ cwd }) {
      const files = filesUnder(folder()).filter((name) => !/expected\.json|meta\.json|\/subagents\//.test(name))
      const seen = new Set()
      for (const file of files) {
        const { exitCode, json } = yield* orlop(["trace", "convert", folder(file), "--trajectory-out", "out/t.json"])
        if (json.error === "empty_session") {
          expect(readFileSync(folder(file), "utf8"), file).not.toMatch(/"type": ?"(user|assistant)"/)
          continue
        }
        expect(exitCode, file).toBe(0)
        seen.add((yield* answer(["trace", "validate", "out/t.json"])).agent)
        const { records_total, records_converted, records_captured, records_dropped, record_counts } = json.loss_report
        expect(records_converted + records_captured + records_dropped).toBe(records_total)
        expect(Object.values(record_counts).reduce((sum, count) => sum + count)).toBe(records_total)
        expect(readFileSync(join(cwd, "out/edges.jsonl"), "utf8").split("\n").length - 1).toBe(records_total)
      }
      expect(seen.size).toBe(agents.length - 1)
    }),
  )

  it.effect(
    "an export from the corpus is what converting the files gives, and imports with the same tokens",
    onMachine(function* ({ cwd }) {
      yield* sync()
      const [copy, bySession] = [["--corpus-root", join(cwd, "copy")], yield* usageBy("session")]
      for (const part of ["ef958aa1", "8a525d27", "9e953218", "91edf9", "9534b902"]) {
        const exported = yield* answer(["trace", "export", part])
        expect(validateTrajectory(exported).issues).toEqual([])
        const file = filesUnder(folder()).find((name) => new RegExp(`${part}[^/]*\\.jsonl$`).test(name))
        yield* answer(["trace", "export", part, "--out", "a"])
        yield* answer(["trace", "convert", folder(file), "--trajectory-out", "b/trajectory.json"])
        for (const name of ["trajectory.json", "edges.jsonl", "session_events.jsonl", "loss_report.json"]) {
          const [a, b] = ["a", "b"].map((side) => readFileSync(join(cwd, side, name), "utf8"))
          expect(name.endsWith("l") ? a : JSON.parse(a), `${part} ${name}`).toEqual(
            name.endsWith("l") ? b : JSON.parse(b),
          )
        }
        expect((yield* answer(["trace", "import", "a/trajectory.json"])).already_held).toEqual([exported.session_id])
        yield* answer(["trace", "import", "a/trajectory.json", ...copy])
        const { rows } = yield* answer(["trace", "usage", "--by", "session", ...copy])
        expect(rows).toContainEqual(bySession[exported.session_id])
      }
    }, inPlace),
  )

  it.effect(
    "ATIF files are accepted and refused as labelled, and the golden ones import and export",
    onMachine(function* ({ cwd }) {
      const atif = (name) => filesUnder(publicData("atif", name)).map((file) => publicData("atif", name, file))
      for (const file of atif("conformance")) {
        expect((yield* orlop(["trace", "validate", file, "--no-media-check"])).exitCode, file).toBe(
          /invalid/.test(file) ? 65 : 0,
        )
      }
      const invalid = atif("conformance").find((file) => /invalid/.test(file))
      expect((yield* orlop(["trace", "import", ...atif("golden"), invalid])).exitCode).toBe(65)
      expect(yield* sql("from sessions")).toEqual([])

      const stepsIn = ({ steps, subagent_trajectories }) =>
        steps.length + (subagent_trajectories ?? []).reduce((sum, child) => sum + stepsIn(child), 0)
      const steps = atif("golden").reduce((sum, file) => sum + stepsIn(JSON.parse(readFileSync(file, "utf8"))), 0)
      yield* answer(["trace", "import", ...atif("golden")])
      cpSync(publicData("atif", "golden"), join(cwd, "again"), { recursive: true })
      const { imported } = yield* answer([
        "trace",
        "import",
        ...filesUnder(join(cwd, "again")).map((file) => join("again", file)),
      ])
      expect(yield* column("select count(*) from steps")).toEqual([steps])
      for (const { session_id } of imported)
        expect(validateTrajectory(yield* answer(["trace", "export", session_id])).issues, session_id).toEqual([])
    }),
  )
})
