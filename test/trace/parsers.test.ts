import { describe, expect, it } from "@effect/vitest"
import Sqlite from "better-sqlite3"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as fc from "effect/FastCheck"
import { layerDuckDb } from "../../src/hosts/node/trace/duckdb.ts"
import { instantOf, jsonText } from "../../src/platform/plain-json.ts"
import { outcomeOf } from "../../src/trace/agents/codex/content.ts"
import { coreAgents } from "../../src/trace/agents/mod.ts"
import { findQuote } from "../../src/trace/analysis/labels/conversation.ts"
import { validateTrajectory } from "../../src/trace/atif/validate.ts"
import { authorOf, authorPrefixes } from "../../src/trace/convert/authors.ts"
import { linesOf } from "../../src/trace/convert/lines.ts"
import { dataUrlParts } from "../../src/trace/convert/media.ts"
import { piecesOf } from "../../src/trace/convert/pieces.ts"
import { eventPayload } from "../../src/trace/convert/size-limits.ts"
import { claimedTask } from "../../src/trace/convert/task-claims.ts"
import { markdownOf } from "../../src/trace/export/markdown.ts"
import { cellRedactor } from "../../src/trace/publish/tables.ts"
import { isReading, withExactIntegers } from "../../src/trace/publish/trino.ts"
import { normalise } from "../../src/trace/rules/failure-signature.ts"
import { indexable, matchExpression, snippetOf, termsIn } from "../../src/trace/search/text.ts"
import { definitions } from "../../src/trace/sql/definitions.ts"
import { DuckDb } from "../../src/trace/sql/duckdb.ts"
import { creationOf } from "../../src/trace/sql/relation.ts"
import { judge, withoutExplain } from "../../src/trace/sql/sandbox.ts"
import { matchId } from "../../src/trace/storage/sessions.ts"
import { redactSecrets } from "../support/secrets.ts"
import { claude, codex, jsonl } from "./fixtures.ts"

const seeded = { seed: 20260115, numRuns: 100 }
const holds = (...property) => fc.assert(fc.property(...property), seeded)
const madeOf = (...parts) => fc.array(fc.constantFrom(...parts)).map((chosen) => chosen.join(""))
const word = fc.stringMatching(/^[a-z]{3,8}$/)

describe("transcripts", () => {
  const documentOf = (steps) => ({
    agent: { name: "a", version: "1" },
    steps: steps.map((step, at) => ({ step_id: at + 1, source: "agent", message: "", ...step })),
  })
  const sum = (list, at) => list.reduce((total, item) => total + item[at], 0)

  /** Each writes responses of `[text, input, output, cached]` as its agent does. */
  const writers = {
    "claude-code": (said) =>
      said.map(([text, input_tokens, output_tokens, cache_read_input_tokens], n) =>
        claude.assistant(`m${n}`, text, { input_tokens, output_tokens, cache_read_input_tokens }),
      ),
    codex: (said) =>
      said.flatMap(([text, input, output, cached], n) => {
        const [fresh, written, read] = [1, 2, 3].map((at) => sum(said.slice(0, n + 1), at))
        const count = codex.tokens([fresh + read, written, read], [input + cached, output, cached])
        return [codex.say("assistant", text), count, count]
      }),
    "gemini-cli": (said) =>
      said.flatMap(([content, input, output, cached], n) => [
        { id: `${n}`, type: "gemini", content: "" },
        { id: `${n}`, type: "gemini", content, tokens: { input: input + cached, output, cached } },
      ]),
    opencode: (said) => [
      {
        messages: said.map(([text, input, output, read]) => ({
          info: { role: "assistant", tokens: { input, output, cache: { read } } },
          parts: [{ type: "text", text }],
        })),
      },
    ],
    atif: (said) => [
      documentOf(
        said.map(([message, input, completion_tokens, cached_tokens]) => ({
          message,
          metrics: { prompt_tokens: input + cached_tokens, completion_tokens, cached_tokens },
        })),
      ),
    ],
  }

  it.each(Object.keys(writers))("%s: texts and tokens come back as they were written", (name) => {
    const count = fc.integer({ min: 1, max: 1e6 })
    const text = fc.string({ unit: "grapheme" }).map((inner) => `<${inner}>`)
    holds(fc.array(fc.tuple(text, count, count, count), { maxLength: 5 }), (said) => {
      const reading = {
        agent: coreAgents.find((each) => each.name === name),
        origin: { session: "s", subagent: null, key: "k" },
      }
      const [{ steps, responses }] = piecesOf(linesOf([Buffer.from(jsonl(writers[name](said)))], 0), reading)
      const read = responses.map(({ seq, input, output, cache_read }) => [
        steps[seq].message,
        input,
        output,
        cache_read,
      ])
      expect(read).toEqual(said)
    })
  })

  it("a time is the same in every zone and spelling", () => {
    holds(fc.integer({ min: 1e9, max: 4e9 }), fc.integer({ min: -11, max: 12 }), (seconds, hours) => {
      const wall = (shift) => new Date((seconds + shift * 3600) * 1000).toISOString().slice(0, 19)
      const offset = `${hours < 0 ? "-" : "+"}${String(Math.abs(hours)).padStart(2, "0")}`
      const zoned = [`${wall(hours)}${offset}:00`, `${wall(hours)}${offset}00`, `${wall(0)}.000000Z`]
      for (const spelled of [seconds, seconds * 1000, wall(0), wall(0).replace("T", " "), ...zoned])
        expect(instantOf(spelled), `${spelled}`).toBe(seconds * 1000)
    })
  })

  it("an ATIF time is valid exactly when the calendar has its day", () => {
    const year = fc.constantFrom("0001", "2024", "2026")
    holds(year, fc.nat(13), fc.constantFrom(0, 1, 28, 29, 30, 31, 32), fc.constantFrom("T", " "), (y, m, d, gap) => {
      const days = [0, 31, y === "2024" ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0][m]
      const timestamp = `${y}-${`0${m}`.slice(-2)}-${`0${d}`.slice(-2)}${gap}10:00:00`
      const isValid = validateTrajectory(documentOf([{ timestamp }])).issues.length === 0
      expect(isValid, timestamp).toBe(d >= 1 && d <= days)
    })
  })

  it("stored JSON differs from the value only in its lone surrogates", () => {
    holds(madeOf("\\", "\\ud83d", "\ud83d", "\ude00", "u", '"'), (text) => {
      expect(JSON.parse(jsonText([text]))).toEqual([text.toWellFormed()])
    })
  })

  it("an event's payload is whole if small, and else short and still JSON", () => {
    holds(fc.nat(60), fc.nat(3000), fc.constantFrom("a", "😀", '"'), (items, length, unit) => {
      const value = { list: Array(items).fill(unit.repeat(length)) }
      const { payload, payload_bytes, payload_truncated } = eventPayload(value)
      expect(payload_bytes).toBe(Buffer.byteLength(JSON.stringify(value)))
      expect(JSON.stringify(JSON.parse(payload)) === JSON.stringify(value)).toBe(!payload_truncated)
      expect(Buffer.byteLength(payload)).toBeLessThanOrEqual(8192)
    })
  })

  it("a command's output cannot pass for Codex's report of its exit code", () => {
    const output = madeOf("\n", "Exit code: 7", "Process exited with code 0", "Output:", "Script failed", "text")
    holds(fc.nat(255), output, fc.boolean(), (code, text, isWrapped) => {
      const written = isWrapped
        ? JSON.stringify({ output: text, metadata: { exit_code: code } })
        : `Chunk ID: 1\nProcess exited with code ${code}\nOutput:\n${text}`
      expect(outcomeOf(undefined, written, undefined, null)).toMatchObject({ exitCode: code, isError: code !== 0 })
    })
  })

  it("a data URL gives back its type and content", () => {
    holds(fc.base64String(), fc.constantFrom("image/png", "image/svg+xml"), (content, type) => {
      expect(dataUrlParts(`data:${type};base64,${content}`)).toEqual([content, type])
      expect(dataUrlParts(`https://example.com/data:${type};base64,${content}`)).toBeUndefined()
    })
  })

  it("a claim is seen in any command line that makes one, unless it was refused", () => {
    const lead = fc.constantFrom("", "cd app && ", "(", "node dist/", "A=1 ")
    holds(lead, madeOf(" --json", " --project shop", " --verbose"), word, (before, flags, task) => {
      expect(claimedTask(`${before}orlop${flags} task claim ${task} --as ada`, "Claimed.")).toBe(task)
      expect(claimedTask(`${before}orlop${flags} task claim --next`, `{\n  "id": "${task}"`)).toBe(task)
      expect(claimedTask(`${before}orlop${flags} task claim ${task}`, "error: held")).toBeUndefined()
      expect(claimedTask(`${before}orlop${flags} task show claim`, `{"id": "${task}"`)).toBeUndefined()
    })
  })

  it("a file's path gives its session, at any depth", () => {
    holds(fc.uuid(), madeOf("workflows/", "wf_1/"), word, (session, folders, subagent) => {
      const { recognise } = coreAgents.find((each) => each.name === "claude-code")
      expect(recognise(`app/${session}.jsonl`)).toEqual({ role: "transcript", session })
      expect(recognise(`app/${session}/subagents/${folders}agent-${subagent}.jsonl`)).toMatchObject({
        session,
        subagent,
      })
      expect(
        coreAgents
          .find((each) => each.name === "codex")
          .recognise(`${folders}rollout-2026-01-15T09-00-00-${session}.jsonl.zst`),
      ).toEqual({
        role: "transcript",
        session,
        key: `codex:${session}`,
      })
    })
  })

  it("a failure reads the same in every checkout, at every line and time", () => {
    holds(fc.array(word, { minLength: 1 }), fc.nat(), fc.uuid(), (folders, n, id) => {
      const line = `/${folders.join("/")}/a.ts:${n}:3: error TS2304: job ${id} took ${n}ms at 2026-01-15T09:00:00Z`
      expect(normalise(line)).toBe("error TS2304: job <id> took N at <time>")
    })
  })
})

describe("what people and models type", () => {
  it("a whole id finds its session, and a part only one that begins or ends so", () => {
    holds(fc.uniqueArray(fc.stringMatching(/^[ab]{1,4}$/)), fc.stringMatching(/^[ab]{1,3}$/), (ids, part) => {
      const fitting = [(id) => id === part, (id) => id.startsWith(part), (id) => id.endsWith(part)]
      const [found = []] = fitting.map((fits) => ids.filter(fits)).filter(({ length }) => length > 0)
      expect(Either.getOrUndefined(matchId(part, ids))).toBe(found.length === 1 ? found[0] : undefined)
    })
  })

  it("any query finds the text that is itself, in a real index, and its snippet shows it", () => {
    const index = new Sqlite(":memory:")
    index.exec("create virtual table words using fts5(text, tokenize = 'porter unicode61 remove_diacritics 2')")
    holds(madeOf(...'"*():^-+{}\\\0 é連', " ", "AND", "NOT", "NEAR", "text", "cats"), (typed) => {
      const query = `zebra ${typed}`
      index.exec("delete from words")
      index.prepare("insert into words values (?)").run(indexable(query))
      const found = index.prepare("select 1 from words where words match ?").all(matchExpression(termsIn(query), "AND"))
      expect(found).toHaveLength(1)
      const snippet = snippetOf(`${"x ".repeat(200)}${query}${" y".repeat(200)}`, termsIn(query))
      expect(snippet).toMatch(/^….*zebra.*…$/s)
      expect(snippet.length).toBeLessThanOrEqual(200)
    })
  })

  it("a quote is found only if the turn has it, however it is spaced", () => {
    holds(fc.array(fc.stringMatching(/^[a-c.*+?()[|$]{1,4}$/), { minLength: 1 }), (words) => {
      const text = words.join("\n ")
      expect(findQuote({ text }, words.join(" "))).toBe(text)
      expect(findQuote({ text }, `${words.join(" ")} z`)).toBeUndefined()
    })
  })

  it("a tag in a message stays text in Markdown, unless a fence holds it", () => {
    const line = fc.constantFrom("```", "````", " ```", "~~~", "```js", "<b>", "text")
    holds(fc.array(line, { size: "max", maxLength: 8 }), (lines) => {
      const turn = { step_id: 1, source: "agent", subagent: null, message: `a\n${lines.join("\n")}` }
      const markdown = markdownOf("", [], [{ ...turn, calls: [], observations: [] }])
      // CommonMark's rule: a fence ends at a line of at least as many of the same mark.
      let open = ""
      for (const text of markdown.split("\n").map((quoted) => quoted.slice(2))) {
        const [, marks = "", info] = /^ {0,3}(`{3,}|~{3,})(.*)/.exec(text) ?? []
        if (open === "") expect(text).not.toContain("<")
        open = open === "" ? marks : marks.startsWith(open) && info === "" ? "" : open
      }
    })
  })

  it("a published JSON cell loses a secret at any depth, and nothing else", () => {
    const clean = cellRedactor(redactSecrets, { name: "tool_input", type: "JSON" })
    holds(fc.array(fc.constantFrom("body", "env", 0), { maxLength: 5 }), word, (path, other) => {
      const holding = (password) =>
        JSON.stringify(path.reduce((inner, key) => (key === 0 ? [inner, 1] : { [key]: inner }), { password, other }))
      expect(clean(holding('hun"ter\n2'))).toBe(holding("[redacted]"))
    })
  })
})

describe("SQL", () => {
  const comments = madeOf(" ", "\n", "-- select\n", "/* select */")

  it("Trino is sent only what reads, whatever comes before it", () => {
    const explain = fc.constantFrom("", "EXPLAIN ", "explain analyze verbose ", "explain (type io) ")
    const statement = fc.constantFrom("select 1", "(SELECT 1)", "show tables", "drop table t", "insert into t select 1")
    holds(comments, explain, statement, (lead, prefix, sql) => {
      expect(isReading(lead + prefix + lead + sql)).toBe(!/^(drop|insert)/.test(sql))
    })
  })

  it("Trino's integers keep every digit, and its texts every character", () => {
    holds(fc.bigInt(-(2n ** 63n), 2n ** 63n), madeOf("\\", '"', "12345678901234567890", " "), (integer, text) => {
      const [read, same] = JSON.parse(withExactIntegers(`[${integer},${JSON.stringify(text)}]`))
      expect([BigInt(read), same]).toEqual([integer, text])
    })
  })

  /** What an expression in `text` gives for each of the texts, in DuckDB. */
  const evaluated = (expression, texts, preparation = "select 1") =>
    Effect.gen(function* () {
      const connection = yield* (yield* DuckDb).connect(200)
      const cells = []
      yield* connection.run(preparation)
      const query = `select ${expression} from (select unnest(from_json(?, '["VARCHAR"]')) as text)`
      yield* connection.stream(query, [JSON.stringify(texts)], (rows) => Effect.sync(() => cells.push(...rows.flat())))
      return cells
    }).pipe(Effect.scoped, Effect.provide(layerDuckDb))

  it.effect("the sandbox finds a barred function at any depth, and passes a harmless one", () =>
    Effect.gen(function* () {
      const around = fc.constantFrom(
        ...["from (%)", "select (%)", "with a as (%) from a", "select 1 union all (%)", "from steps, lateral (%)"],
        ...["from steps where exists (%)", "from range((%))", "from steps order by (%)", "select [x for x in (%)]"],
      )
      const source = fc.constantFrom("range", "tool_rank", "read_text", '"GLOB"', "main.enable_logging")
      const cases = fc.sample(fc.tuple(comments, fc.boolean(), fc.array(around, { maxLength: 4 }), source), seeded)
      const statements = cases.map(([lead, isExplained, layers, name]) => {
        const sql = layers.reduce((inner, layer) => layer.replace("%", inner), `from ${name}(1)`)
        return withoutExplain(`${lead}${isExplained ? "explain " : ""}${sql}`)
      })
      const trees = yield* evaluated("json_serialize_sql(text)", statements)
      expect(trees.map((tree) => Either.merge(judge(JSON.parse(tree))))).toEqual(
        cases.map(([, , , name]) => /read_text|glob|enable_logging/.exec(name.toLowerCase())?.[0]),
      )
    }),
  )

  it.effect("SQL and the reports agree on who wrote a step", () =>
    Effect.gen(function* () {
      const prefix = fc.constantFrom("", ...authorPrefixes.flatMap(([, prefixes]) => prefixes))
      const parts = fc.tuple(madeOf(" ", "\n", "\t"), prefix, fc.nat(1), fc.constantFrom("", "x"))
      const texts = fc.sample(parts, seeded).map(([lead, known, cut, tail]) => lead + known.slice(cut) + tail)
      const macro = creationOf(definitions.find(({ name }) => name === "step_author"))
      expect(yield* evaluated("step_author('user', text)", texts, macro)).toEqual(texts.map(authorOf))
    }),
  )
})
