import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { coreAgents as agents } from "../../src/trace/agents/mod.ts"
import { linesOf, MOST_LINE_BYTES } from "../../src/trace/convert/lines.ts"
import { piecesOf } from "../../src/trace/convert/pieces.ts"
import { claude, codex, jsonl, orderedId } from "./fixtures.ts"

const seeded = { seed: 20260115, numRuns: 150 }

const convert = (name, bytes, options = {}) => {
  const offset = options.from?.offset ?? 0
  const agent = agents.find((each) => each.name === name)
  const origin = { session: orderedId(1), subagent: null, key: "k" }
  return [
    ...piecesOf(linesOf([bytes.subarray(offset)], offset), { agent, origin, keepMedia: () => undefined, ...options }),
  ]
}

const rowsOf = (pieces) =>
  Object.fromEntries(
    ["steps", "calls", "results", "edges", "responses"].map((table) => [
      table,
      pieces.flatMap((piece) => piece[table].map(({ n, ...row }) => row)),
    ]),
  )

const conversations = {
  "claude-code": (moves) =>
    moves.flatMap(
      (move, n) =>
        [
          [claude.user(`prompt é${n}`)],
          claude.run(String(n), "ls", "out", n % 2 === 0),
          [claude.assistant(`m${n}`, "a", { output_tokens: 1 }), claude.assistant(`m${n}`, "b", { output_tokens: 9 })],
        ][move],
    ),
  codex: (moves) => [
    codex.meta(orderedId(1)),
    ...moves.flatMap(
      (move, n) =>
        [
          [codex.context(`model-${n}`), codex.say("user", `é${n}`), codex.event("user_message", { message: `é${n}` })],
          [
            codex.call(`c${n}`, "shell", {}),
            codex.tokens([10 * n + 10, n], [10, 1]),
            codex.output(`c${n}`, "Exit code: 1"),
          ],
          [
            codex.say("assistant", "a"),
            codex.tokens([10 * n + 10, n], [10, 1]),
            codex.tokens([10 * n + 10, n], [10, 1]),
          ],
        ][move],
    ),
  ],
}

it.each(Object.keys(conversations))(
  "%s: a file gives the same rows whole, in pieces, and resumed from any byte",
  (agent) => {
    fc.assert(
      fc.property(
        fc.array(fc.nat(2), { maxLength: 25 }),
        fc.integer({ min: 300, max: 2000 }),
        fc.nat(),
        (moves, pieceBytes, cut) => {
          const bytes = Buffer.from(jsonl(conversations[agent](moves)))
          const whole = rowsOf(convert(agent, bytes))
          expect(rowsOf(convert(agent, bytes, { pieceBytes }))).toEqual(whole)
          const earlier = convert(agent, bytes.subarray(0, cut % (bytes.length + 1)), { pieceBytes })
          const from = JSON.parse(JSON.stringify(earlier.pop().checkpoint))
          expect(rowsOf([...earlier, ...convert(agent, bytes, { pieceBytes, from })])).toEqual(whole)
        },
      ),
      seeded,
    )
  },
)

it.each(agents.map(({ name }) => name))("%s: no record, however odd, throws or goes uncounted", (agent) => {
  const words =
    "type payload message content id role usage info item output call_id messages parts steps source tool_calls toolCalls input timestamp state git".split(
      " ",
    )
  const kinds =
    "user assistant tool_use tool_result response_item event_msg token_count function_call message gemini tool agent item_completed session_meta".split(
      " ",
    )
  const { record } = fc.letrec((tie) => ({
    record: fc.dictionary(fc.constantFrom(...words), tie("value"), { maxKeys: 8 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...kinds, null, 1e308, -1, ""),
      tie("record"),
      fc.array(tie("value"), { maxLength: 3 }),
    ),
  }))
  fc.assert(
    fc.property(fc.array(record, { maxLength: 8 }), (records) => {
      const [{ facts, edges }] = convert(agent, Buffer.from(jsonl(records)))
      expect(facts.converted + facts.captured + facts.dropped).toBe(edges.length)
      expect(facts.bad_lines).toBe(0)
    }),
    seeded,
  )
})

it("lines do not depend on where the chunks are cut", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "grapheme" })), fc.integer({ min: 1, max: 9 }), (texts, size) => {
      const bytes = Buffer.from(jsonl(texts))
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      )
      expect([...linesOf(chunks, 0)].map(({ text }) => text)).toEqual(texts)
    }),
    seeded,
  )
})

it("a line too large to hold keeps its step, with the omission marked", () => {
  const [head, tail] = jsonl([claude.assistant("m1", "@", { output_tokens: 42 }), claude.user("next")]).split("@")
  const filler = Buffer.from('é\\"\\u00e9x'.repeat(100_000))
  const chunks = [
    Buffer.from(head),
    ...Array(Math.ceil(MOST_LINE_BYTES / filler.length) + 2).fill(filler),
    Buffer.from(tail),
  ]
  const [huge, next] = [...linesOf(chunks, 0)].map(({ text }) => JSON.parse(text).message)
  expect(huge.content[0].text).toMatch(/^é"éx.{50000,100000} \[the rest is too large to store\]$/)
  expect([huge.usage.output_tokens, next.content]).toEqual([42, "next"])
})
