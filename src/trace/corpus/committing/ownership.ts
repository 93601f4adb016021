// Resuming or forking copies history into a new file. Each response is billed once, to the session that made it.
// The choice depends on the files' content alone, never on the order in which they were read.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { unique } from "../../../platform/mod.ts"
import type { Query } from "../../../store/mod.ts"
import { findColumn, jsonList, Num, query, Text } from "../../../store/mod.ts"
import { IN_TOTAL } from "../../convert/caveats.ts"
import { sumUsageOf } from "../../usage/slices.ts"
import { settleCostStates } from "./cost-states.ts"

// A response is known by the id that its provider gave it, but some relays give one id to many.

const promptOf = (table: string): string => `(${table}.input + ${table}.cache_read + ${table}.cache_creation)`

/** The key of a call inside a response, such as an advisor's, is the response's id, a `+` and more. */
const OWN_ID = "substr(own.key, 1, instr(own.key || '+', '+') - 1)"

/**
 * Two records at two times are two responses if their prompts differ in size. Prompts of one size may be of a copy
 * with new records, unless the id has no digit, and so was not made to be unique.
 */
const ARE_TWO = `other.instance <> own.instance and other.ts <> own.ts and (
  (${promptOf("own")} <> ${promptOf("other")} and min(${promptOf("own")}, ${promptOf("other")}) > 0)
  or (${OWN_ID} not glob '*[0-9]*' and not (own.is_foreign or own.is_sidechain or other.is_foreign or other.is_sidechain)))`

/**
 * Of keys that are shared or were reused before, finds those that are not unique. Gives each of their responses a key
 * of its own, and names the new keys.
 */
const separateReusedKeys = Effect.fnUntraced(function* (suspects: ReadonlyArray<string>) {
  const sql = yield* SqlClient
  const found = yield* findColumn(Text)`
      select value as key from json_each(${JSON.stringify(suspects)})
      where value in (select key from reused_keys) or exists (
        select 1 from responses own where own.key = value and not instr(value, '#' || instance) and (
          is_key_reused or exists (select 1 from responses other where other.key = own.key and ${sql.literal(ARE_TWO)})))`
  if (found.length === 0) return []
  const keys = jsonList(sql, found)
  yield* sql`insert or ignore into reused_keys select key from responses where key in ${keys}`
  const separated = yield* findColumn(Text)`
      update responses set key = key || '#' || instance where key in ${keys} and instance is not null returning key`
  // An earlier version stored one response for the id in each file, at the time of the first. Its transcript is gone.
  const older = yield* findColumn(Text)`
      update responses set key = coalesce(
        (select min(other.key) from responses other
          where other.key > responses.key || '#' and other.key < responses.key || '$'
            and (other.input, other.output, other.cache_read, other.cache_creation)
              = (responses.input, responses.output, responses.cache_read, responses.cache_creation)
            and other.piece in (select piece from responses first
              where first.key > responses.key || '#' and first.key < responses.key || '$' and first.ts = responses.ts)),
        key || '#' || coalesce(ts, piece))
      where key in ${keys} returning key`
  return [...separated, ...older]
})

/** Of two files with the same history, the original began no later, is no fork, and ended sooner. */
export const SOURCE_SENIORITY =
  "sources.first_ts nulls last, sources.forked_from is not null, sources.last_ts, sources.key"

/** The keys that these sessions share with others. Ask before changing them, and settle those keys afterwards. */
export const contestedKeys = (sessions: ReadonlyArray<string>): Query<ReadonlyArray<string>> =>
  query(
    (sql) => findColumn(Text)`
      select responses.key from sources
      join pieces on pieces.source_id = sources.id
      join responses indexed by contested_responses on responses.piece = pieces.id and is_contested
      where sources.session_id in ${jsonList(sql, sessions)}`,
  )

/** Decides again which copies count, after `sessions` changed and `newPieces` were added. */
export const settleOwnership = Effect.fnUntraced(function* (changes: {
  readonly sessions: ReadonlyArray<string>
  readonly newPieces: ReadonlyArray<number>
  readonly contested: ReadonlyArray<string>
}): Effect.fn.Return<void, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const sessions = JSON.stringify(changes.sessions)
  const keys = yield* findColumn(Text)`
      select distinct own.key from responses own
      where own.piece in ${jsonList(sql, changes.newPieces)} and (own.key in (select key from reused_keys) or exists (
        select 1 from responses other where other.key = own.key and (other.piece, other.seq) <> (own.piece, own.seq)))`

  const disputed = new Set([...changes.contested, ...keys, ...(yield* separateReusedKeys(keys))])
  // An early line of a response holds a partial count, so the largest output comes first.
  const ranked = yield* findColumn(Num)`
      with disputed (key) as (select value from json_each(${JSON.stringify([...disputed])})),
      ranked as materialized (
        select piece, seq, count(*) over (partition by responses.key) as copies,
          row_number() over (
            partition by responses.key
            order by output desc, caveats & ${sql.literal(String(IN_TOTAL))} desc, is_inherited, ts nulls last, is_foreign, is_sidechain,
              ${sql.literal(SOURCE_SENIORITY)}, seq
          ) as rank
        from disputed
        cross join responses on responses.key = disputed.key
        cross join pieces on pieces.id = responses.piece
        cross join sources on sources.id = pieces.source_id
      )
      update responses set is_contested = copies > 1, is_outranked = rank > 1
      from ranked where responses.piece = ranked.piece and responses.seq = ranked.seq
      returning piece`

  // A fork's response is its parent's if the parent has it too. Without the parent, the fork's own turn ids decide.
  // The forks are named twice, or SQLite would look through every response for theirs.
  const forked = yield* findColumn(Num)`
      with forks as materialized (
        select pieces.id as piece,
          forked_from in (select coalesce(subagent, session_id) from sources where first_ts is not null) as has_parent
        from sources cross join pieces on pieces.source_id = sources.id
        where forked_from is not null and (
          sources.session_id in (select value from json_each(${sessions}))
          or forked_from in (select value from json_each(${sessions}))
          or forked_from in (select subagent from sources where session_id in (select value from json_each(${sessions}))))
      )
      update responses set is_borrowed = case
        when parent_key is not null and has_parent then exists (
          select 1 from responses original
          where original.key >= responses.parent_key and original.key < responses.parent_key || '~')
        else is_inherited end
      from forks
      where responses.piece = forks.piece and responses.piece in (select piece from forks)
      returning piece`
  const changed = unique([...changes.newPieces, ...ranked, ...forked])
  yield* sumUsageOf([...changed, ...(yield* settleCostStates(changes.sessions, changed))])
})
