import * as Schema from "effect/Schema"
import type { PriceList } from "../../model/mod.ts"
import { isoTime, NumberOrNull, objectOf, parseJson, recordOf, StringOrNull } from "../../platform/mod.ts"
import { authorOf } from "../convert/authors.ts"
import { IS_TOTAL } from "../convert/caveats.ts"
import type { ResultRow } from "../convert/rows.ts"
import { resultText, stepCharge, stepCost, type WholeStep } from "./step.ts"

const Result = Schema.Struct({
  content: Schema.String,
  is_error: Schema.Boolean,
  exit_code: NumberOrNull,
  duration_ms: NumberOrNull,
})

/** A step as a reader wants it: each call with its result. */
export const Turn = Schema.Struct({
  step_id: Schema.Number,
  uuid: Schema.String,
  ts: StringOrNull,
  source: Schema.String,
  /** Who really wrote a user step: `human`, `harness` and so on. */
  author: StringOrNull,
  model: StringOrNull,
  /** Set on a subagent's steps. */
  subagent: StringOrNull,
  message: Schema.String,
  reasoning: StringOrNull,
  calls: Schema.Array(
    Schema.Struct({
      id: Schema.String,
      tool: Schema.String,
      input: recordOf(Schema.Unknown),
      result: Schema.NullOr(Result),
    }),
  ),
  /** Results that answer no call. */
  observations: Schema.Array(Result),
  /** Null where the model has no price, or the response's own tokens are not recorded. */
  cost_usd: NumberOrNull,
  /** The cost is the agent's own figure, since the model has no known price. */
  is_cost_recorded: Schema.Boolean,
  is_compact_summary: Schema.Boolean,
  is_copied_context: Schema.Boolean,
  is_abandoned: Schema.Boolean,
  /** It is no response, but holds the tokens that are recorded only as a total. */
  is_total: Schema.optional(Schema.Literal(true)),
})
export type Turn = typeof Turn.Type

const resultOf = (row: ResultRow): typeof Result.Type => ({
  content: resultText(row),
  is_error: row.is_error === true,
  exit_code: row.exit_code,
  duration_ms: row.result_ts === null || row.ts === null ? null : row.result_ts - row.ts,
})

export const turnOf = (step: WholeStep, prices: PriceList): Turn => ({
  step_id: step.step_id,
  uuid: step.uuid,
  ts: step.ts === null ? null : isoTime(step.ts),
  source: step.source,
  author: step.source !== "user" ? null : step.is_compact_summary ? "harness" : authorOf(step.message),
  model: step.model_name,
  subagent: step.is_sidechain ? (step.agent_id ?? "sidechain") : null,
  message: step.message,
  reasoning: step.reasoning,
  calls: step.calls.map(({ tool_use_id, tool_name, input }) => {
    const result = step.results.find((each) => each.tool_use_id === tool_use_id)
    return {
      id: tool_use_id,
      tool: tool_name,
      input: objectOf(parseJson(input)),
      result: result ? resultOf(result) : null,
    }
  }),
  observations: step.results
    .filter((result) => !step.calls.some((call) => call.tool_use_id === result.tool_use_id))
    .map(resultOf),
  cost_usd: stepCost(step, prices) ?? null,
  is_cost_recorded: stepCharge(step, prices).recorded !== undefined,
  is_compact_summary: step.is_compact_summary === true,
  is_copied_context: step.is_copy,
  is_abandoned: step.is_abandoned,
  ...((step.response?.caveats ?? 0) & IS_TOTAL ? { is_total: true } : {}),
})

/** Who is speaking, and anything unusual about the step. */
export const speakerOf = ({ source, author, subagent, ...turn }: Turn): string => {
  const name =
    subagent !== null
      ? `${source === "agent" ? "" : "to "}subagent ${subagent}`
      : author === "human"
        ? "user"
        : (author ?? source)
  const notes = [
    turn.is_compact_summary && "compaction",
    turn.is_copied_context && "copied history",
    turn.is_abandoned && "taken back",
    turn.is_total && "the total of its tokens",
  ].filter(Boolean)
  return notes.length > 0 ? `${name} (${notes.join(", ")})` : name
}

const TELLING_ARGUMENTS = [
  "command",
  "commands",
  "cmd",
  "file_path",
  "filePath",
  "path",
  "pattern",
  "query",
  "url",
  "description",
  "input",
]

/** The one argument that says what a call did. */
export const gistOf = (input: Turn["calls"][number]["input"]): string => {
  const telling = TELLING_ARGUMENTS.map((name) => input[name]).find(
    (value) => typeof value === "string" || Array.isArray(value),
  )
  return telling === undefined ? JSON.stringify(input) : [telling].flat().join(" ")
}
