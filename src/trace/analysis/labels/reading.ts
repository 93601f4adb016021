// Sessions' main chains, read from the corpus and redacted. History copied from another session is left to that one.

import * as Effect from "effect/Effect"
import { groupBy, loadRedact, objectOf, parseJson, type Redact, redactValue } from "../../../platform/mod.ts"
import { authorOf } from "../../convert/authors.ts"
import { OF_SESSIONS } from "../../sql/duckdb.ts"
import { openViews } from "../../sql/views.ts"
import type { SessionVersion } from "../checkpoints.ts"
import type { Call, Turn } from "./conversation.ts"

interface StepRow {
  readonly session_id: string
  readonly uuid: string
  readonly step: number
  readonly at: number | null
  readonly source: string
  readonly is_compact_summary: boolean
  readonly text: string
}

interface CallRow {
  readonly uuid: string
  readonly tool: string
  readonly input: string
  readonly result: string
  readonly failed: boolean
}

const stepsWith = (text: string) => `
  select session_id, uuid, step_id as step, epoch_ms(ts) as "at", source, is_compact_summary, ${text} as text
  from _steps where not is_sidechain and not is_copy and ${OF_SESSIONS} order by step_id`

/** Texts are cut well beyond what is ever shown, so that redaction sees the whole of any secret in that part. */
const QUERIES = {
  whole: {
    steps: stepsWith("message"),
    calls: `
      select step_uuid as uuid, tool_name as tool, input, coalesce(result, '') as result, coalesce(is_error, false) as failed
      from (select * from _calls where ${OF_SESSIONS}) join _step_ids using (source_id, step_seq)
      left join (
        select source_id, step_seq, tool_use_id, is_error, left(coalesce(content, error_text), 60000) as result
        from _results where ${OF_SESSIONS}
      ) using (source_id, step_seq, tool_use_id) order by piece, n`,
  },
  /** All that the friction rules look at: short prompts, whether the agent asked something, and what failed. */
  outline: {
    steps: stepsWith("if(source = 'user', left(message, 2000), if(regexp_matches(message, '\\?\\s*$'), '?', ''))"),
    calls: `
      select step_uuid as uuid, '' as tool, '' as input, '' as result, true as failed
      from (select source_id, step_seq from _stored_results join _pieces using (piece) where is_error and ${OF_SESSIONS})
      join _step_ids using (source_id, step_seq)`,
  },
} as const

const argumentLines = (value: unknown, name = "input"): ReadonlyArray<string> =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, item]) => argumentLines(item, Array.isArray(value) ? name : key))
    : [`${name}: ${String(value)}`]

const callOf = ({ tool, input, result, failed }: CallRow, redact: Redact): Call => ({
  tool,
  input:
    input &&
    argumentLines(redactValue(objectOf(parseJson(input)), redact))
      .join("\n")
      .slice(0, 10_000),
  result: result && redact(result),
  failed,
})

const speakerOf = ({ source, is_compact_summary, text }: StepRow): Turn["speaker"] => {
  if (source === "agent") return "agent"
  return source === "user" && !is_compact_summary && authorOf(text) === "human" ? "human" : "harness"
}

export const openTurns = Effect.fnUntraced(function* (depth: keyof typeof QUERIES) {
  const queries = QUERIES[depth]
  const views = yield* openViews([queries.steps, queries.calls])
  const redact = yield* loadRedact
  return Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionVersion>) {
    const ids = JSON.stringify(sessions.map(({ id }) => id))
    const calls = groupBy(
      yield* views.rows<CallRow>(queries.calls, depth === "whole" ? [ids, ids] : [ids]),
      ({ uuid }) => uuid,
    )
    const turnOf = (row: StepRow): Turn => {
      const { uuid, step, at, text } = row
      const made = (calls.get(uuid) ?? []).map((call) => callOf(call, redact))
      return { uuid, step, at, speaker: speakerOf(row), text: redact(text), calls: made }
    }
    const steps = groupBy(yield* views.rows<StepRow>(queries.steps, [ids]), ({ session_id }) => session_id)
    return new Map(Array.from(steps, ([session, own]) => [session, own.map(turnOf)]))
  })
})
