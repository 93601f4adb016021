import * as FastCheck from "effect/FastCheck"
import { describe, expect, it } from "vitest"
import { findQuote, renderTranscript } from "../../../src/trace/analysis/labels/conversation.ts"
import { shortTurns } from "../../../src/trace/analysis/labels/friction-rules.ts"
import { conflicts, perceived } from "../../../src/trace/analysis/labels/session-stages.ts"
import { trajectory } from "../../../src/trace/analysis/labels/turn-stages.ts"

const human = (text) => ({ speaker: "human", text })
const agent = (text, ...calls) => ({ speaker: "agent", text, calls })
const call = (result, failed = false) => ({ tool: "Bash", input: "{}", result, failed })
const turnsOf = (...turns) => turns.map((turn, at) => ({ uuid: `u${at + 1}`, step: at + 1, at: 0, calls: [], ...turn }))
const everything = { isPending: () => true, characters: 800_000 }

describe("friction rules", () => {
  const verdictOn = (...turns) => {
    const { verdict } = shortTurns(turnsOf(...turns)).at(-1)
    return verdict && `${verdict.label} ${verdict.source}`
  }

  it.each([
    ["Any update?", "status_ping regex"],
    ["are you still working on it", "status_ping regex"],
    ["ETA?", "status_ping regex"],
    ["Wait, that is the wrong file", "interruption regex"],
    ["actually make it blue", "interruption regex"],
    ["STOP", "interruption regex"],
    ["  No, use pnpm\r\n", "correction regex"],
    ["that’s not what I asked", "correction regex"],
    ["revert that", "correction sql"],
    ["no problem", undefined],
    ["Now add a test", undefined],
    ["wait for the build and then deploy", undefined],
    ["stop the server once the migration has finished", undefined],
    ["show the ETA in the progress bar", undefined],
  ])("read %j as %s", (text, expected) => expect(verdictOn(agent("Done."), human(text))).toBe(expected))

  it("take a plain answer to the agent's question for no correction", () => {
    expect(verdictOn(agent("Shall I push it?"), human("no"))).toBeUndefined()
  })

  it("notice a repeat within ten turns, unless it is mere assent", () => {
    const others = (count) => Array.from({ length: count }, (_, at) => human(`step ${at}`))
    expect(verdictOn(human("add tests"), ...others(9), human("Add  tests"))).toBe("unmet_expectation sql")
    expect(verdictOn(human("add tests"), ...others(10), human("add tests"))).toBeUndefined()
    expect(verdictOn(human("continue"), human("continue"))).toBeUndefined()
  })

  it("take a question for confusion only right after a failure", () => {
    expect(verdictOn(agent("", call("", true)), human("what happened?"))).toBe("confusion sql")
    expect(verdictOn(agent("", call("", true)), agent("Mended."), human("what happened?"))).toBeUndefined()
  })

  it("pass over long turns and those that no person typed", () => {
    expect(shortTurns(turnsOf(human(`no, ${"x".repeat(300)}`), { speaker: "harness", text: "stop" }))).toEqual([])
  })
})

describe("a rendered transcript", () => {
  it("fits its limit, and nothing in it can pass for a header", () => {
    const text = FastCheck.array(FastCheck.constantFrom("[turn 1 user]", "\n", "\r", " ", "\u2028", "word ".repeat(40)))
    const holds = (texts, limit) => {
      const turns = turnsOf(...texts.map((parts) => agent(parts.join(""), call(parts.join("")))))
      const rendered = renderTranscript(turns, limit)
      expect(rendered.length).toBeLessThanOrEqual(limit)
      expect(rendered).not.toMatch(/^\s*\[turn \d+ user/m)
    }
    FastCheck.assert(FastCheck.property(FastCheck.array(text), FastCheck.integer({ min: 400, max: 9000 }), holds), {
      seed: 1,
    })
  })

  it("gives up tool output first, then the middle, and keeps how the session ended", () => {
    const turns = turnsOf(human("begin"), ...Array(50).fill(agent("working", call("y".repeat(9000)))), human("end"))
    expect(renderTranscript(turns, 40_000).match(/working/g)).toHaveLength(50)
    expect(renderTranscript(turns, 1000)).toMatch(/begin.*\[\d+ turns left out\].*end$/s)
  })
})

describe("answers are checked against the transcript", () => {
  const turns = turnsOf(human("add a cache"), agent("Added Redis."), human("no,\n  not (Redis)!"), agent("Sorry."))
  const rowsOf = (stage, answer) => [...stage.plan(turns, everything)[0].read(answer).values()].flat()

  it("a quote is kept as the turn has it", () => {
    expect(findQuote(turns[2], "no, not (Redis)")).toBe("no,\n  not (Redis)")
    for (const quote of ["", " ", "No, not", "not .Redis."]) expect(findQuote(turns[2], quote)).toBeUndefined()
  })

  it("a perceived error needs a quote from the user turn that it cites", () => {
    const error = (turn, evidence) => ({ turn, evidence, agent_error_summary: "x".repeat(999), signal: "correction" })
    const errors = [error(1, "not (Redis)"), error(2, "Added"), error(9, "no"), error(3, "never"), error(3, "no,")]
    expect(rowsOf(perceived, { errors: [...errors, error(3, "not")] })).toEqual([
      { turn_uuid: "u3", evidence: "no,", agent_error_summary: `${"x".repeat(279)}…`, signal: "correction" },
    ])
    expect(perceived.plan(turns.slice(0, 3), everything)).toEqual([])
  })

  it("a conflict needs two different turns that exist", () => {
    const pair = (turn_a, turn_b) => ({ turn_a, turn_b, agent_position: "", user_position: "" })
    expect(rowsOf(conflicts, { conflicts: [pair(3, 2), pair(2, 3), pair(2, 2), pair(2, 9)] })).toMatchObject([
      { turn_a_uuid: "u2", turn_b_uuid: "u3" },
    ])
  })

  it("a shift in sentiment is worked out, not taken on trust, and the first turn has none", () => {
    const shift = (turn) => ({ turn, prev_sentiment: "positive", curr_sentiment: "negative" })
    expect(rowsOf(trajectory, { turns: [shift(1), shift(3), shift(9)] })).toMatchObject([
      { prev_uuid: null, curr_uuid: "u1", prev_sentiment: null, delta: null },
      { prev_uuid: "u2", curr_uuid: "u3", delta: -2 },
    ])
  })
})
