// Brings the catalog's responses in line with the totals that the agent saved. A session's files, and those of the
// session that it was forked from, arrive in any order, so this is worked out again whenever one of them changes.
// A request that has no record has no step either: its row has a negative `seq`.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { jsonText } from "../../../platform/mod.ts"
import {
  Flag,
  findAll,
  findColumn,
  json,
  jsonList,
  Num,
  NumOrNull,
  type Query,
  query,
  Text,
  trusted,
} from "../../../store/mod.ts"
import type { CostState } from "../../convert/facts.ts"
import { type Ancestry, oldestFirst, reconcileSession, type SessionResponse } from "../../rules/saved-totals.ts"
import { bulkInsert } from "../../storage/bulk-insert.ts"

const STORED_STATE = {
  piece: Num,
  session_id: Text,
  started: NumOrNull,
  at: Num,
  until: NumOrNull,
  opening: json(trusted<CostState["opening"]>()),
  totals: json(trusted<CostState["totals"]>()),
}

interface StoredResponse extends SessionResponse {
  readonly piece: number
  readonly seq: number
  readonly recorded_usd: number | null
  /** It is part of another session's history. */
  readonly is_copy: number
}

const responsesOf = (session: string) =>
  query(
    (sql) => sql<StoredResponse>`
      select piece, seq, responses.key, ts, model, tier, region, recorded_usd, input, output, cache_read, cache_creation,
        cache_creation_1h, searches, is_outranked or (is_foreign and not is_sidechain) as is_copy
      from sources cross join pieces on source_id = sources.id cross join responses on piece = pieces.id
      where sources.session_id = ${session} and seq >= 0 and ts is not null and model is not null
        and not (is_outranked and is_sidechain)
      order by ts, responses.key`,
  )

const ancestryOf = (session: string): Query<Ancestry> =>
  Effect.map(
    findAll({ id: Text, is_parent: Flag })`
        select forked_from as id, true as is_parent from sources where session_id = ${session} and forked_from is not null
        union
        select original.session_id, false from sources cross join pieces on source_id = sources.id
        cross join responses copy indexed by copied_responses on copy.piece = pieces.id
          and (copy.is_outranked or copy.is_borrowed)
        cross join responses original on original.key = copy.key and not original.is_outranked and not original.is_foreign
        where sources.session_id = ${session} and original.session_id <> ${session}`,
    (rows) => ({ ancestors: rows.map(({ id }) => id), parent: rows.find(({ is_parent }) => is_parent)?.id }),
  )

/** These sessions' states, and all others of the same counters, oldest first. */
const statesAround = (sessions: ReadonlyArray<string>) =>
  query(
    (sql) => findAll(STORED_STATE)`
      select * from cost_states where session_id in ${jsonList(sql, sessions)}
        or started in (select started from cost_states where session_id in ${jsonList(sql, sessions)})`,
  ).pipe(Effect.map((states) => states.toSorted(oldestFirst)))

/** Gives the pieces whose responses it changed. */
const settleSession = Effect.fnUntraced(function* (session: string) {
  const sql = yield* SqlClient
  const responses = yield* responsesOf(session)
  const ancestry = yield* ancestryOf(session)
  const states = yield* statesAround([session, ...ancestry.ancestors])
  const isCopy = ({ is_copy }: StoredResponse) => Boolean(is_copy)
  const { unrecorded, dollars } = reconcileSession(session, { ancestry, states, responses, isCopy })

  const removed = yield* findColumn(Num)`
      delete from responses where piece in (select piece from cost_states where session_id = ${session}) and seq < 0
      returning piece`
  yield* bulkInsert(
    "responses",
    `piece, seq, session_id, key, ts, model, tier, region, recorded_usd, input, output, cache_read, cache_creation,
        cache_creation_1h, searches, is_foreign, is_sidechain, is_inherited`,
    unrecorded.map((request, at) => ({
      ...request,
      ...{ piece: request.state.piece, seq: -1 - at, session_id: session, key: `unrecorded:${at}@${session}` },
      ...{ ts: request.state.at, recorded_usd: dollars.get(request) },
      ...{ is_foreign: false, is_sidechain: false, is_inherited: false },
    })),
  )
  const costed = responses.filter((each) => (dollars.get(each) ?? each.recorded_usd) !== each.recorded_usd)
  yield* sql`
      update responses set recorded_usd = value ->> 2
      from json_each(${jsonText(costed.map((each) => [each.piece, each.seq, dollars.get(each)]))})
      where piece = value ->> 0 and seq = value ->> 1`
  return [...removed, ...costed.map(({ piece }) => piece), ...unrecorded.map(({ state }) => state.piece)]
})

/** Settles these sessions, those of these pieces, and any that may go on from one of them. Gives the pieces that changed. */
export const settleCostStates = Effect.fnUntraced(function* (
  sessions: ReadonlyArray<string>,
  pieces: ReadonlyArray<number>,
): Effect.fn.Return<ReadonlyArray<number>, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const due = yield* findColumn(Text)`
      with changed (id) as (
        select value from json_each(${jsonText(sessions)})
        union select session_id from pieces join sources on sources.id = source_id where pieces.id in ${jsonList(sql, pieces)}
      )
      select distinct session_id from cost_states
      where session_id in changed or started in (select started from cost_states where session_id in changed)`
  return (yield* Effect.forEach(due, settleSession)).flat()
})
