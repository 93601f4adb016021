// Reads conversations from the catalog alone, so a profile needs no Parquet reader.
import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { groupBy, type Span } from "../../platform/mod.ts"
import { IS_TOTAL, LACKS_ALL } from "../convert/caveats.ts"
import type { Entry } from "../convert/outline.ts"
import { isEverything, type Selection, selected } from "../storage/selection.ts"
import { SLOT_MS } from "../usage/slices.ts"
import type { Conversation, Response, StoredConversation } from "./conversation.ts"
import { sideCallOf } from "./side-calls.ts"

interface StoredPiece extends Pick<Conversation, "session" | "agent" | "cwd"> {
  readonly source: number
  readonly subagent: string | null
  readonly responses: string
  readonly outline: string | null
}

/** As JSON, since the driver takes several times as long to make a row of each. */
const CELLS = `json_array(seq, ts, model, tier, region, input, output, cache_read, cache_creation, cache_creation_1h,
  searches, recorded_usd, is_outranked or is_borrowed,
  case when caveats & ${IS_TOTAL | LACKS_ALL} then 'lumped'
    when is_sidechain then 'subagent' when seq < 0 then 'unrecorded' end,
  caveats, case when instr(key, '+') then key end)`

type Text = string | null
type Tokens = [input: number, output: number, read: number, written: number, written1h: number]
type Cells = [
  number,
  number | null,
  Text,
  Text,
  Text,
  ...Tokens,
  number,
  number | null,
  number,
  Response["aside"],
  number,
  /** Its key, only if that may be a side call's. */
  Text,
]

const responseOf = (cells: Cells): Response => ({
  seq: cells[0],
  at: cells[1],
  model: cells[2],
  tier: cells[3],
  region: cells[4],
  input: cells[5],
  output: cells[6],
  cache_read: cells[7],
  cache_creation: cells[8],
  cache_creation_1h: cells[9],
  prompt: cells[14] & IS_TOTAL ? 0 : cells[5] + cells[7] + cells[8],
  searches: cells[10],
  recorded_usd: cells[11],
  isCopy: cells[12] === 1,
  aside: cells[13] ?? (cells[15] === null ? null : sideCallOf(cells[15])),
  caveats: cells[14],
})

const responsesIn = (piece: StoredPiece): ReadonlyArray<Response> => {
  const rows: ReadonlyArray<Cells> = JSON.parse(piece.responses)
  return rows.map(responseOf).sort((a, b) => a.seq - b.seq)
}

const outlineIn = ({ outline }: StoredPiece): ReadonlyArray<Entry> => JSON.parse(outline ?? "[]")

/** The files that may have been billed for in the span, each whole. */
export const loadConversations = Effect.fnUntraced(function* (
  selection: Selection,
  span: Span | undefined,
): Effect.fn.Return<ReadonlyArray<StoredConversation>, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const isSelected = isEverything(selection) ? sql`true` : sql`sessions.id is not null and ${selected(sql, selection)}`
  const isInSpan = span
    ? sql`sources.id in (select source_id from usage join pieces on pieces.id = piece
        where coalesce(at, 0) + ${SLOT_MS} > ${span.start} and coalesce(at, 0) < ${span.end})`
    : sql`true`
  const pieces = yield* sql<StoredPiece>`
    select sources.id as source, session_id as session, subagent, sources.agent, cwd,
      (select json_group_array(${sql.literal(CELLS)}) from responses where piece = pieces.id) as responses,
      (select entries from outlines where piece = pieces.id) as outline
    from sources left join sessions on sessions.id = session_id cross join pieces on source_id = sources.id
    where ${isSelected} and ${isInSpan} order by sources.id, ordinal`
  const typed = yield* sql<{ name: string; type: string }>`
    select session_id || ' ' || subagent as name, meta ->> 'agentType' as type from sources
    where role = 'subagent-meta' and json_type(meta, '$.agentType') = 'text'`
  const types = new Map(typed.map(({ name, type }) => [name, type]))
  return [...groupBy(pieces, ({ source }) => source).values()].flatMap((own) =>
    own.slice(0, 1).map(({ session, agent, cwd, subagent }) => ({
      session,
      parse: () => ({
        ...{ session, agent, cwd, subagentType: types.get(`${session} ${subagent}`) ?? null },
        responses: own.flatMap(responsesIn),
        outline: own.flatMap(outlineIn),
      }),
    })),
  )
})

/** The end of a session's main conversation. */
export const lastResponses = Effect.fnUntraced(function* (
  session: string,
  count: number,
): Effect.fn.Return<ReadonlyArray<Response>, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const rows = yield* sql<{ cells: string }>`
    select ${sql.literal(CELLS)} as cells from (
      select responses.* from sources cross join pieces on source_id = sources.id cross join responses on piece = pieces.id
      where sources.session_id = ${session} and subagent is null and not is_sidechain
      order by ts desc, seq desc limit ${count})
    order by ts, seq`
  return rows.map(({ cells }) => responseOf(JSON.parse(cells))).filter(({ aside, prompt }) => !aside && prompt > 0)
})
