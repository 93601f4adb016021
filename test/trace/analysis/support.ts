import { appendFileSync, mkdirSync } from "node:fs"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import { Machine } from "../../../src/platform/machine.ts"
import { answer } from "../../support/cli.ts"
import { chatReply } from "../../support/model-server.ts"

/**
 * Appends to a Claude Code transcript. Turns alternate, the user's first; an object is a tool call and its result.
 * `from` is how many turns it has already. `hour` counts from 10 January 2026.
 */
export const writeSession = (claudeHome, id, turns, { from = 0, hour = 0 } = {}) => {
  const lines = turns.flatMap((turn, index) => {
    const at = from + index
    const record = (type, uuid, message) => ({
      type,
      uuid,
      sessionId: id,
      cwd: "/work/shop",
      timestamp: new Date(Date.UTC(2026, 0, 10, hour, 0, at)).toISOString(),
      message: { role: type, ...message },
    })
    if (at % 2 === 0) return [record("user", `${id}-${at}`, { content: turn })]
    const said = (block) => record("assistant", `${id}-${at}`, { id: `msg_${id}_${at}`, content: [block] })
    if (typeof turn === "string") return [said({ type: "text", text: turn })]
    const call = `call_${id}_${at}`
    const result = { type: "tool_result", tool_use_id: call, content: turn.output, is_error: turn.failed ?? false }
    return [
      said({ type: "tool_use", id: call, name: "Bash", input: { command: turn.command } }),
      record("user", `${id}-${at}-result`, { content: [result] }),
    ]
  })
  const folder = join(claudeHome, "projects", "-work-shop")
  mkdirSync(folder, { recursive: true })
  appendFileSync(join(folder, `${id}.jsonl`), lines.map((line) => `${JSON.stringify(line)}\n`).join(""))
}

/** Writes sessions by id, each newer than the last, and reads them into the corpus. */
export const addSessions = (sessions, { from = 0 } = {}) =>
  Effect.gen(function* () {
    const { env } = yield* Machine
    for (const [at, [id, turns]] of Object.entries(sessions).entries()) {
      writeSession(env.CLAUDE_CONFIG_DIR, id, turns, { from, hour: at })
    }
    yield* answer(["trace", "materialize"])
  })

export const rows = (sql) => answer(["trace", "query", sql])

export const stageOf = ({ body }) => body.response_format.json_schema.name
export const inputOf = ({ body }) => body.messages[1].content

const ANSWERS = {
  classify: () => ({
    goal: "Add a cache",
    autonomy_tier: "assisted",
    work_category: "sde",
    success: "partial",
    confidence: 0.5,
  }),
  trajectory: (input) => ({
    turns: /\[judge turns (.*)\]$/
      .exec(input)[1]
      .split(", ")
      .map((turn) => ({
        turn: Number(turn),
        prev_sentiment: "neutral",
        curr_sentiment: "negative",
        is_transition: false,
        transition_kind: "drift",
        confidence: 0.5,
      })),
  }),
  conflicts: () => ({
    conflicts: [
      {
        turn_a: 2,
        turn_b: 3,
        agent_position: "Redis",
        user_position: "a map",
        conflict_kind: "correction",
        severity: "medium",
        confidence: 0.5,
      },
    ],
  }),
  friction: () => ({ rationale: "a request", label: "none", confidence: 0.5 }),
  perceived: () => ({
    errors: ["use a plain map", "words that nobody said"].map((evidence, at) => ({
      turn: 3,
      evidence,
      agent_error_summary: "Chose Redis unasked",
      signal: ["correction", "rejected_action"][at],
      severity: "moderate",
      confidence: 0.5,
    })),
  }),
}

/** What a model might say of `CORRECTED`, to whichever stage asks. */
export const answerTo = (request) => ANSWERS[stageOf(request)](inputOf(request))
export const labeller = (request) => chatReply(answerTo(request))

export const CORRECTED = ["Add a cache", "I added Redis.", "No, use a plain map", "It is a map now."]
