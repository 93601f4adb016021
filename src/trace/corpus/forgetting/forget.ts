// Forgetting sessions in one corpus.

import * as Effect from "effect/Effect"
import { Feedback } from "../../../contract/mod.ts"
import { findAll, findColumn, jsonList, NumOrNull, Text } from "../../../store/mod.ts"
import { holdLock, readCatalog, WRITER_LOCK, writeCatalog } from "../corpus.ts"
import { finishErasing, removeSessions } from "./erasure.ts"
import { marksOfSessions } from "./history-marks.ts"

export interface Why {
  readonly at: string
  readonly reason: string
}

/** Erases sessions from the corpus, with the copies of their history in others, and keeps them from being read again. */
export const forgetSessions = Effect.fnUntraced(function* (sessions: ReadonlyArray<string>, why: Why) {
  yield* holdLock(WRITER_LOCK)
  const { warn } = yield* Feedback
  const stored = yield* readCatalog(
    (sql) => findAll({ id: Text, began: NumOrNull, ended: NumOrNull, kin: Text })`
        select sessions.id, started_at as began, ended_at as ended,
          json_group_array(distinct coalesce(subagent, session_id)) as kin
        from sessions join sources on session_id = sessions.id where sessions.id in ${jsonList(sql, sessions)} group by sessions.id`,
  )
  // A damaged file must not keep its own session from being forgotten.
  const marks = yield* Effect.catchTag(marksOfSessions(stored.map(({ id }) => id)), "duckdb_failed", ({ message }) =>
    Effect.as(warn(`copies of this history in other sessions cannot be looked for: ${message}`), undefined),
  )
  yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      yield* removeSessions(sessions, why)
      for (const { id, began, ended, kin } of marks ? stored : [])
        yield* sql`update forgotten set began = ${began}, ended = ${ended}, kin = ${kin}, marks = ${JSON.stringify(marks?.get(id))}
            where session_id = ${id}`
      yield* sql`update state set history_checked = 0`
    }),
  )
  yield* finishErasing
}, Effect.scoped)

/** Those that an earlier release forgot, which left nothing to know their copies by. */
export const forgottenWithoutMarks = (sessions: ReadonlyArray<string>) =>
  readCatalog(
    (sql) => findColumn(Text)`
      select session_id from forgotten where marks is null and session_id in ${jsonList(sql, sessions)}`,
  )

/** The other sessions that these copied history from, or that made it at the same time. It stays there. */
export const originalsOf = (sessions: ReadonlyArray<string>) =>
  Effect.map(
    readCatalog(
      (sql) => findColumn(Text)`
        select distinct first.session_id as id from responses copy indexed by copied_responses
        join responses first on first.key = copy.key and not first.is_outranked
        where (copy.is_outranked or copy.is_borrowed) and copy.session_id in ${jsonList(sql, sessions)}
        union select forked_from from sources
        where session_id in ${jsonList(sql, sessions)} and forked_from in (select id from sessions)`,
    ),
    (ids) => ids.filter((id) => !sessions.includes(id)),
  )
