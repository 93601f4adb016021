import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Redactor } from "../../contract/mod.ts"
import {
  isoTime,
  jsonText,
  loadRedact,
  NumberOrNull,
  objectOf,
  parseJson,
  type Redact,
  redactValue,
  StringOrNull,
} from "../../platform/mod.ts"
import type { CorpusFault } from "../errors.ts"
import { type Querying, queryViews } from "../sql/views.ts"
import { listSessions } from "../storage/sessions.ts"
import { type Kind, type Match, TEXTS } from "./keywords.ts"
import { readableText, snippetOf } from "./text.ts"

export const Hit = Schema.Struct({
  /** The step's. */
  uuid: StringOrNull,
  session_id: Schema.String,
  snippet: Schema.String,
  /** Its cosine with the query, if it was found by vector. */
  sim: NumberOrNull,
  score: Schema.Number,
  step_id: NumberOrNull,
  ts: StringOrNull,
  agent: Schema.String,
  kind: Schema.Literal("message", "tool_call", "tool_result"),
  /** A message's source, or a tool's name. */
  origin: StringOrNull,
})
export type Hit = typeof Hit.Type

interface Found {
  readonly piece: number
  readonly kind: Kind
  readonly n: number
  readonly origin: string | null
  readonly text: string
  readonly step_id: number | null
  readonly step_uuid: string | null
}

const safeText = ({ kind, text }: Found, redact: Redact): string =>
  readableText(kind, kind === "tool_call" ? jsonText(redactValue(objectOf(parseJson(text)), redact)) : redact(text))

/** Reads the matched texts, and gives each its step and a redacted snippet. */
export const hitsOf = Effect.fnUntraced(function* (
  matches: ReadonlyArray<Match>,
  terms: ReadonlyArray<string>,
): Effect.fn.Return<ReadonlyArray<Hit>, CorpusFault, Querying | Redactor> {
  if (matches.length === 0) return []
  const sessions = [...new Set(matches.map(({ session_id }) => session_id))]
  const list = (field: "piece" | "n" | "kind") =>
    [...new Set(matches.map((match) => (field === "kind" ? `'${match.kind}'` : match[field])))].join()
  const found = yield* queryViews<Found>(
    `select piece, kind, n, origin, text, step_id, step_uuid
    from (select * from ${TEXTS} where kind in (${list("kind")}) and piece in (${list("piece")}) and n in (${list("n")}))
    join _pieces using (piece) left join _step_ids using (source_id, step_seq)`,
    [],
    { sessions },
  )
  const byPlace = new Map(found.map((row) => [`${row.piece} ${row.kind} ${row.n}`, row]))
  const agents = new Map((yield* listSessions({ sessions })).map(({ id, agent }) => [id, agent]))
  const redact = yield* loadRedact
  return matches.flatMap(({ piece, kind, n, session_id, score, ts }) => {
    const row = byPlace.get(`${piece} ${kind} ${n}`)
    if (!row) return []
    return {
      uuid: row.step_uuid,
      session_id,
      snippet: snippetOf(safeText(row, redact), terms),
      sim: null,
      score: Number(score.toPrecision(4)),
      step_id: row.step_id,
      ts: ts === null ? null : isoTime(ts),
      agent: agents.get(session_id) ?? "unknown",
      kind,
      origin: row.origin,
    }
  })
})
