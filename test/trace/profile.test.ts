import { readdirSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as fc from "effect/FastCheck"
import * as TestClock from "effect/TestClock"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { subjectOf } from "../../src/trace/convert/subjects.ts"
import { answer, orlop } from "../support/cli.ts"
import { random } from "../support/secrets.ts"
import { append, at, claude, codex, onMachine, orderedId, SONNET, sql, sync } from "./fixtures.ts"

const profile = (...flags) => answer(["trace", "profile", ...flags])
const text = (...flags) =>
  Effect.map(runCli(["trace", "profile", "--format", "table", ...flags]), ({ stdout }) => stdout)
const bill = (...flags) => Effect.map(answer(["trace", "usage", ...flags]), ({ total }) => total.priced_cost_usd)
const sum = (rows) => rows.reduce((total, { usd }) => total + usd, 0)
const usdOf = ({ parts }, key: string) => sum(parts.filter((part) => part.key === key))
const findingOf = ({ findings }, kind: string) => findings.find((finding) => finding.kind === kind)

/**
 * A session with a provider that bills by size and caches the prompt. A turn reads a file of `size` characters, after
 * a `pause` in seconds. Its tokens are denser than the profile's own guess, which must not matter.
 */
const played = (name: string, turns, { lifetime = 300, start = 0 } = {}) => {
  let [second, prompt, cached, model] = [start, 20_000, 0, SONNET]
  const records = [claude.user("Mend the build", { timestamp: at(second) })]
  for (const [n, { file = "small.ts", size = 300, pause = 5, before = [], misses, ...turn }] of turns.entries()) {
    second += pause
    const timestamp = at(second)
    if (pause > lifetime || misses || (turn.model ?? model) !== model) cached = 0
    model = turn.model ?? model
    const usage = {
      ...{ input_tokens: 0, output_tokens: 30, cache_read_input_tokens: cached },
      cache_creation_input_tokens: prompt - cached,
      cache_creation: { ephemeral_1h_input_tokens: lifetime > 300 ? prompt - cached : 0 },
    }
    const call = claude.use(`toolu_${name}${n}`, "Read", { file_path: `/srv/app/${file}` })
    records.push(
      ...before.map((record) => ({ ...record, timestamp })),
      claude.assistant(`msg_${name}${n}`, [call], usage, { timestamp, model }),
      claude.result(call.id, "x".repeat(size), false, { timestamp }),
    )
    cached = prompt
    prompt += 30 + Math.ceil(size / 2.5)
  }
  return records
}
const plain = (count: number) => Array.from({ length: count }, () => ({}))
const attachment = (fields) => ({ type: "attachment", attachment: fields })

const tokens = fc.oneof(fc.constant(0), fc.nat(3000), fc.nat(260_000))
const anyStep = fc.record({
  counts: fc.tuple(tokens, tokens, tokens, tokens, fc.nat(2)),
  model: fc.constantFrom(SONNET, SONNET, "claude-opus-4-1", "no-such-model"),
  after: fc.constantFrom("result", "result", "prompt", "compaction", "attachment", "nothing"),
  size: fc.nat(5000),
  pause: fc.constantFrom(1, 40, 400, 4000),
  oddity: fc.constantFrom("none", "none", "none", "hour", "subagent", "recorded", "advisor"),
})

const recordsOf = (name: string, steps) => {
  let second = 0
  return steps.flatMap(({ counts: [input, output, read, written, searches], model, after, size, pause, oddity }, n) => {
    second += pause
    const [id, text, timestamp] = [`${name}_${n}`, "x".repeat(size), at(second)]
    const usage = {
      ...{ input_tokens: input, output_tokens: output, cache_read_input_tokens: read },
      cache_creation_input_tokens: written,
      cache_creation: { ephemeral_1h_input_tokens: oddity === "hour" ? written >> 1 : 0 },
      server_tool_use: { web_search_requests: searches },
      iterations: oddity === "advisor" ? [{ type: "advisor_message", input_tokens: 900, output_tokens: 70 }] : [],
    }
    const fields = {
      timestamp,
      model,
      isSidechain: oddity === "subagent",
      ...(oddity === "recorded" && { costUSD: 2 }),
    }
    const following = {
      result: [claude.result(`toolu_${id}`, text, false, { timestamp })],
      prompt: [claude.user(text, { timestamp })],
      compaction: [claude.user(`Summary ${text}`, { timestamp, isCompactSummary: true })],
      attachment: [attachment({ type: "skill_listing", content: text })],
      nothing: [],
    }
    const call = claude.use(`toolu_${id}`, "Bash", { command: `cat f${n % 3}.ts` })
    return [claude.assistant(`msg_${id}`, [call], usage, fields), ...following[after]]
  })
}

it.effect(
  "the parts add up to the bill for any history, under any filter, and the views have the same rows",
  onMachine(function* ({ session, rollout }) {
    const histories = fc.sample(fc.array(anyStep, { minLength: 1, maxLength: 25, size: "max" }), {
      seed: 1,
      numRuns: 120,
    })
    for (const [n, steps] of histories.entries()) {
      const records = recordsOf(`s${n}`, steps)
      if (n % 10 === 0) session(`fork${n}`, [...records, ...recordsOf(`f${n}`, steps)])
      if (n % 10 !== 1) session(`s${n}`, records)
      else {
        const turns = steps.flatMap(({ counts: [input, output, read] }, turn) => [
          codex.say("assistant", "Done"),
          codex.tokens([1e6 * (turn + 1), turn], [input + read, output, read]),
        ])
        rollout(orderedId(n), [codex.meta(orderedId(n)), codex.context(), ...turns])
      }
    }
    for (const flags of [[], ["--agent", "codex"], ["--since", at(431)], ["--since", at(100), "--until", at(4507)]]) {
      const [{ total_usd, parts, cache_rewrites }, usd] = [yield* profile(...flags), yield* bill(...flags)]
      expect(usd).toBeGreaterThan(1)
      expect(total_usd).toBeCloseTo(usd, 5)
      expect(sum(parts)).toBeCloseTo(usd, 5)
      expect(parts.filter((part) => part.usd < 0)).toEqual([])
      expect(sum(cache_rewrites)).toBeCloseTo(sum(parts.filter(({ kind }) => kind === "cache_rewrite")), 5)
    }
    const { rows } = yield* answer(["trace", "usage", "--by", "session"])
    const bySession = yield* sql("select session_id, sum(usd) as usd from session_profiles group by all")
    for (const { key, priced_cost_usd } of rows)
      expect(sum(bySession.filter(({ session_id }) => session_id === key)), key).toBeCloseTo(priced_cost_usd, 5)
    const { parts, cache_rewrites } = yield* profile()
    expect(yield* sql("from profile")).toEqual(parts.map((part) => ({ ...part, usd: expect.closeTo(part.usd, 5) })))
    expect(sum(yield* sql("from cache_rewrites"))).toBeCloseTo(sum(cache_rewrites), 4)
  }),
)

it.effect(
  "a large output and an idle gap are each charged what the bill grew by, and the digest names them",
  onMachine(function* ({ session }) {
    const turns = (large, gap) => [...plain(3), large, ...plain(10), gap, ...plain(10)]
    const large = { file: "large.log", size: 150_000 }
    session("without", played("a", turns({ size: 0 }, {})))
    session("large", played("b", turns(large, {})))
    session("gap", played("c", turns(large, { pause: 7200 })))
    const [without, withLarge, withGap] = yield* Effect.forEach(["without", "large", "gap"], (id) => profile(id))
    const cost = withLarge.total_usd - without.total_usd
    expect(Math.abs(usdOf(withLarge, "file: app/large.log") / cost - 1)).toBeLessThan(0.01)
    expect(withLarge.cache_rewrites).toEqual([])
    expect(withGap.cache_rewrites).toEqual([
      { cause: "idle", count: 1, usd: expect.closeTo(withGap.total_usd - withLarge.total_usd, 6) },
    ])
    expect(findingOf(withGap, "file")).toMatchObject({ change: expect.stringContaining("large.log"), bound: "ceiling" })
    expect(findingOf(withGap, "idle").would_cost_usd).toBeCloseTo(withLarge.total_usd, 6)
    expect((yield* answer(["digest"])).activity.findings).toEqual((yield* profile()).findings.slice(0, 3))
    expect((yield* runCli(["digest"])).stdout).toMatch(/at most \$\d.* Split app\/large\.log/)
  }),
)

it.effect(
  "the other cache lifetime would have cost what a provider bills with it",
  onMachine(function* ({ session }) {
    const busy = [...plain(2), { pause: 600 }, { size: 200_000 }, ...plain(5)]
    const slow = [{ size: 90_000 }, {}, { pause: 600 }, { pause: 900 }, { pause: 7200 }]
    for (const [name, turns, lifetime, other, bound] of [
      ["busy", busy, 3600, 300, "exact"],
      ["slow", slow, 300, 3600, "ceiling"],
    ]) {
      session(`${name}-real`, played(`${name}r`, turns, { lifetime }))
      session(`${name}-other`, played(`${name}o`, turns, { lifetime: other }))
      const changed = yield* profile(`${name}-other`)
      expect(findingOf(yield* profile(`${name}-real`), "cache_lifetime")).toMatchObject({
        would_cost_usd: expect.closeTo(changed.total_usd, 6),
        bound,
      })
      expect(findingOf(changed, "cache_lifetime")).toBeUndefined()
    }
  }),
)

it.effect(
  "a rewrite gets its cause, or what came just before it, or none",
  onMachine(function* ({ session }) {
    const missAfter = (...before) => ({ misses: true, before })
    const turns = {
      idle: { pause: 301 },
      model_change: { model: "claude-opus-4-1" },
      tools_change: missAfter(attachment({ type: "deferred_tools_delta", addedLines: ["mcp__db__query"] })),
      mode_change: missAfter(attachment({ type: "plan_mode" })),
      resume: missAfter(attachment({ type: "hook_success", hookName: "SessionStart:resume" }), claude.user("More")),
      new_prompt: missAfter(claude.user("And the tests")),
      agent_message: missAfter(claude.user("<teammate-message>Done</teammate-message>")),
      unknown: missAfter(),
    }
    for (const [cause, turn] of Object.entries(turns)) session(cause, played(cause, [{}, { pause: 299 }, turn, {}]))
    expect(yield* sql("select session_id, cause from cache_rewrites order by 1")).toEqual(
      Object.keys(turns)
        .sort()
        .map((cause) => ({ session_id: cause, cause })),
    )
  }),
)

it.effect(
  "Codex's miss is the provider's only if its opening prompt, which may change unrecorded, was read from the cache",
  onMachine(function* ({ rollout }) {
    const cases = { provider: [15_000, []], unknown: [2000, []], web_search: [2000, [codex.item("web_search_call")]] }
    for (const [n, [read, searches]] of Object.values(cases).entries()) {
      const total = [0, 0, 0]
      const step = (id, last, items = []) => {
        for (const [at, count] of last.entries()) total[at] += count
        const call = [codex.call(id, "exec_command", { cmd: "ls" }), codex.output(id, "src")]
        return [...items, ...call, codex.tokens([...total], last)]
      }
      const start = [codex.meta(orderedId(n)), codex.context(), codex.say("user", `Go ${n}`)]
      const steps = [step("a", [10_000, n, 0]), step("b", [30_000, n, 10_000], searches), step("c", [31_000, n, read])]
      rollout(orderedId(n), [...start, ...steps.flat()])
    }
    expect(yield* sql("select cause from cache_rewrites order by session_id")).toEqual(
      Object.keys(cases).map((cause) => ({ cause })),
    )
  }),
)

it.effect(
  "the person is told once, when a turn ends that paid over a dollar for a cold cache",
  onMachine(function* ({ session, cwd }) {
    const done = (id, second, read) =>
      claude.assistant(id, "Done.", { cache_read_input_tokens: read }, { timestamp: at(second), model: SONNET })
    const noticeAfter = function* (records) {
      const event = { hook_event_name: "Stop", session_id: "a", cwd, transcript_path: session("a", records) }
      const { stdout } = yield* runCli(["hook", "claude"], { stdin: JSON.stringify(event) })
      return stdout.trim() && JSON.parse(stdout)
    }
    const cold = played("a", [{ size: 400_000 }, { size: 30 }, { pause: 600, size: 600_000 }], {})
    const opus = (records) => JSON.parse(JSON.stringify(records).replaceAll(SONNET, "claude-opus-4-1"))
    const turn = [...cold, done("msg_end", 700, 180_000)]
    // 180,072 tokens written again, at $18.75 a million in place of $1.50.
    expect(yield* noticeAfter(opus(turn))).toEqual({ systemMessage: expect.stringMatching(/180\S*k tokens.*\$3\.11/i) })
    const next = [claude.user("Thanks", { timestamp: at(710) }), done("msg_next", 711, 180_000)]
    expect(yield* noticeAfter(opus([...turn, ...next]))).toBe("")
    expect(yield* noticeAfter(turn)).toBe("")
  }),
)

it.effect(
  "an output stops costing at a compaction, and costs the same however its file was read",
  onMachine(function* ({ session }) {
    // So large that the file is stored in two pieces.
    const start = played("a", [{ file: "large.log", size: 4_100_000 }, {}, {}])
    const file = session("a", start.slice(0, 3))
    yield* sync()
    append(file, start.slice(3))
    const before = usdOf(yield* profile(), "file: app/large.log")
    expect(before).toBeGreaterThan(0.1)
    yield* sync("--corpus-root", "b")
    expect(usdOf(yield* profile("--corpus-root", "b"), "file: app/large.log")).toBe(before)
    const usage = { cache_read_input_tokens: 20_000, cache_creation_input_tokens: 2000 }
    append(file, [claude.user("So far", { isCompactSummary: true }), claude.assistant("msg_after", "Done", usage)])
    const after = yield* profile()
    expect(usdOf(after, "file: app/large.log")).toBe(before)
    expect(usdOf(after, "summary")).toBeGreaterThan(0.007)
  }),
)

it.effect(
  "the opening prompt is split as far as the transcript tells, and only a server that was never called is named",
  onMachine(function* ({ session }) {
    const text = "y".repeat(8000)
    const before = [
      attachment({ type: "skill_listing", content: text }),
      attachment({ type: "mcp_instructions_delta", addedNames: ["old.wiki", "db"], addedBlocks: [text, text] }),
      attachment({ type: "hook_additional_context", content: ["# Orlop\nshop-1 is ready"] }),
    ]
    const call = [claude.assistant("msg_z", [claude.use("toolu_z", "mcp__db__query")]), claude.result("toolu_z", "1")]
    session("a", played("a", [{ before }, ...plain(20)]))
    session("b", [...call, claude.assistant("msg_y", "One.", { input_tokens: 90 })])
    const { parts, findings } = yield* profile()
    expect(parts.flatMap(({ kind, key }) => (kind === "opening" ? key : [])).sort()).toEqual([
      ...["MCP server: db", "MCP server: old_wiki", "Orlop's hooks", "list of skills"],
      "system prompt, tools and the rest",
    ])
    expect(findings.filter(({ kind }) => kind === "mcp_server")).toMatchObject([
      { change: expect.stringContaining("old_wiki") },
    ])
  }),
)

it.effect(
  "--compare splits the cost at a time, and bad input is refused",
  onMachine(function* ({ session }) {
    session("before", played("a", [{ size: 90_000 }, ...plain(5)]))
    session("after", played("b", plain(4), { start: 3600 }))
    expect((yield* profile("--compare", at(3000))).comparison).toMatchObject({
      before: { responses: 6, total_usd: (yield* profile("before")).total_usd },
      after: { responses: 4, total_usd: (yield* profile("after")).total_usd },
    })
    expect(yield* text("--compare", at(3000))).toMatch(/Tool output.* -\d+%/)
    expect(yield* text("--compare", "2020-01-01")).toContain("Nothing ran before")
    expect((yield* orlop(["trace", "profile", "--compare", "soon"])).exitCode).toBe(64)
    expect((yield* orlop(["trace", "profile", "nobody"])).exitCode).toBe(3)
  }),
)

it.effect(
  "the text leaves out small parts and further savings until --top is raised, and JSON and CSV have them all",
  onMachine(function* ({ session }) {
    const reads = [..."abcdefg"].map((name) => ({ file: `${name}.ts`, size: 90_000 }))
    session("one", played("a", [...reads, ...plain(20)]))
    const { parts, findings } = yield* profile()
    const [short, long] = [yield* text("--top", "2"), yield* text("--top", "100000")]
    expect(short.match(/Saves /g)).toHaveLength(2)
    expect(short).toContain(`and ${findings.length - 2} more; raise --top`)
    expect(yield* text()).not.toContain("from people")
    for (const { key } of parts) expect(long).toContain(key)
    expect(JSON.parse((yield* runCli(["trace", "profile"])).stdout).parts).toEqual(parts)
    const csv = (yield* runCli(["trace", "profile", "--format", "csv"])).stdout.trim().split("\n")
    expect([csv[0], csv.length]).toEqual(["kind,key,usd", parts.length + 1])
  }),
)

it.effect(
  "no secret is shown, and a forgotten session's files are named nowhere, not even by its fork",
  onMachine(function* ({ env, session }) {
    const secret = `ghp_${random(36)}`
    const records = played("a", [{ file: `${secret}/plans-of-note.md`, size: 90_000 }, {}, {}])
    session("first", records)
    session("second", [...records, ...played("b", plain(2), { start: 60 })])
    const shown = [yield* text(), yield* profile(), yield* sql("from profile")]
    for (const each of shown.map((value) => JSON.stringify(value))) {
      expect(each).toContain("plans-of-note")
      expect(each).not.toContain(secret.slice(4, 20))
    }
    yield* answer(["trace", "forget", "first", "--force", "-m", "private"])
    const holders = readdirSync(env.ORLOP_HOME, { recursive: true })
      .map((name) => join(env.ORLOP_HOME, name))
      .filter((path) => statSync(path).isFile() && readFileSync(path).includes("plans-of-note"))
    expect(holders).toEqual([])
    expect(sum((yield* profile()).parts)).toBeCloseTo(yield* bill(), 6)
  }),
)

it.effect(
  "the status line shows the context, when its cache goes cold, and a costly rewrite while it is news",
  onMachine(function* ({ session }) {
    session("a", played("a", [{ size: 400_000 }, {}, { pause: 10_730 }], { lifetime: 3600 }))
    const stdin = JSON.stringify({ session_id: "a" })
    const line = Effect.map(runCli(["trace", "statusline"], { stdin }), ({ stdout }) => stdout)
    expect((yield* answer(["trace", "statusline"], { stdin })).context.cold_at).toBe("2026-01-15T12:59:00.000Z")
    expect(yield* line).toMatch(/180\.2K context \| cache cold at \d\d:\d\d \| just paid \$1\.03 to rewrite/)
    yield* TestClock.adjust("1 hour")
    expect(yield* line).toMatch(/context \| cache is cold\n$/)
  }),
)

it.each([
  ["cd app && CI=1 rtk npm run test -- --watch | tail", "command: npm run test"],
  ["git -C /srv/app --no-pager diff main", "command: git diff"],
  ["sed -n '1,200p' src/app.ts", "file: src/app.ts"],
  ["git add . && git commit -m 'One; two'", "command: git commit"],
  ["cat a.ts b.ts", "command: cat"],
  ["cat > a.ts <<E", "command: cat"],
  ["python3 scripts/report.py --all", "command: python3 scripts/report.py"],
  ['TOKEN="two words" /usr/bin/mysql hunter', "command: mysql"],
  ["", "tool: Bash"],
])("the output of `%s` is charged to %s", (line, subject) => {
  expect(subjectOf("Bash", {}, line)).toBe(subject)
})
