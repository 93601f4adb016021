// Takes the words of forgotten sessions out of the sessions that copied their history. The rows stay, and what they cost.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import { Strings, sumOf, unique } from "../../../platform/mod.ts"
import { findAll, findColumn, json, jsonList, Text, trusted } from "../../../store/mod.ts"
import { hashOf } from "../../publish/plan.ts"
import { type Connection, connectForUpkeep, rowsOf } from "../../sql/duckdb.ts"
import { addSegments } from "../committing/commit.ts"
import { saveSessions } from "../committing/session-rows.ts"
import { Corpus, readCatalog, reserveJobs, writeCatalog } from "../corpus.ts"
import { pieceId, tablesIn } from "../job.ts"
import { changedFiles, refuseDamaged } from "../recovery/damage.ts"
import { segmentsInUse, writeSegment } from "../segments.ts"
import {
  hasText,
  type Marks,
  markOfRow,
  markOfText,
  type PlacedPiece,
  piecesOfSessions,
  storedRows,
  TEXT_TABLES,
  type TextColumns,
} from "./history-marks.ts"

export interface Suspect {
  /** It began during a forgotten session, or is a fork of it. */
  readonly session: string
  readonly forgotten: string
  /** When it began, unless it is a fork. */
  readonly at: number | null
}

const isForgottenRow = (columns: TextColumns): string =>
  `(${hasText(columns)} and (${markOfRow(columns)} in (from marks) or ((${columns.isCopy}) and ${markOfText(columns)} in (from marks))))`

interface Copied {
  readonly session: string
  readonly id: string
  readonly opening: string
}

/** Enough of a prompt to know it as a session's first, of which only the start is kept. */
const OPENING = 100

const copiedRowsIn = Effect.fnUntraced(function* (connection: Connection, pieces: ReadonlyArray<PlacedPiece>) {
  const copied: Array<Copied> = []
  for (const [table, columns] of TEXT_TABLES) {
    const stored = table === "events" ? undefined : yield* storedRows(pieces, table)
    if (stored === undefined) continue
    const rows = yield* rowsOf(
      connection,
      `select session_id, ${columns.id}, left(${columns.text}, ${OPENING}) from ${stored}
      where piece in (select unnest([${pieces.map(({ id }) => id).join()}])) and ${isForgottenRow(columns)}`,
    )
    for (const [session, id, opening] of rows)
      copied.push({ session: String(session), id: String(id), opening: String(opening) })
  }
  return copied
})

/** A piece never changes, as the search index and published copies rely on, so these become new pieces. */
const writeWithoutText = Effect.fnUntraced(function* (connection: Connection, pieces: ReadonlyArray<PlacedPiece>) {
  const corpus = yield* Corpus
  const inputs = (yield* segmentsInUse).filter(({ name }) => pieces.some(({ segment }) => segment === name))
  yield* refuseDamaged(corpus, yield* changedFiles(corpus, inputs))
  const job = yield* reserveJobs(1)
  const renumbered = pieces.map(({ id }, at) => [id, pieceId(job, at)] as const)
  const tables = tablesIn(pieces.map((piece) => piece.tables).join())
  const selects = yield* Effect.forEach(tables, (table) =>
    Effect.map(storedRows(pieces, table), (stored) => {
      const columns = TEXT_TABLES.get(table)
      const blanks = Object.entries(columns?.blank ?? {}).map(
        ([name, blank]) => `if(is_hit, ${blank}, ${name}) as ${name}`,
      )
      const select = `select * exclude (is_hit, new_piece) replace (${["new_piece::bigint as piece", ...blanks].join(", ")})
        from (select *, ${columns ? isForgottenRow(columns) : "false"} as is_hit from ${stored}
          join (values ${renumbered.map((pair) => `(${pair.join()})`).join()}) numbers (piece, new_piece) using (piece))`
      return [table, select] as const
    }),
  )
  const name = `${job}-0`
  const source_bytes = sumOf(pieces, ({ bytes }) => bytes)
  const written = yield* writeSegment(connection, name, selects)
  return { renumbered, segment: { name, tables, ...written, pieces: pieces.length, source_bytes } }
})

const renumber = Effect.fnUntraced(function* (pairs: ReadonlyArray<readonly [number, number]>, segment: string) {
  const sql = yield* SqlClient
  const numbers = sql`json_each(${JSON.stringify(pairs)}) as numbers`
  yield* sql`pragma defer_foreign_keys = on`
  yield* sql`insert into unsaved select 'piece', value ->> 0 from ${numbers}`
  yield* sql`update pieces set id = value ->> 1, segment = ${segment} from ${numbers} where pieces.id = value ->> 0`
  for (const table of ["responses", "usage", "cost_states"])
    yield* sql`update ${sql(table)} set piece = value ->> 1 from ${numbers} where piece = value ->> 0`
})

/** What the catalog itself holds of the copied history: titles, outlines, pictures, and what analysis made of it. */
const clearCatalog = Effect.fnUntraced(function* (
  pieces: ReadonlyArray<PlacedPiece>,
  copied: ReadonlyArray<Copied>,
  names: ReadonlySet<string>,
) {
  const sql = yield* SqlClient
  const sessions = jsonList(sql, unique(pieces.map(({ session_id }) => session_id)))
  const openings = new Set(copied.map(({ opening }) => opening))
  const isCopied = (text: string) => names.has(hashOf(text)) || openings.has([...text].slice(0, OPENING).join(""))
  // A title is made from a session's start, or from its original's title.
  for (const { id, first_prompt } of pieces)
    yield* sql`update pieces set facts = json_remove(facts, '$.title', ${isCopied(first_prompt ?? "") ? "$.first_prompt" : "$.title"})
        where id = ${id}`
  const sources = sql`select id from sources where session_id in ${sessions}`
  yield* sql`delete from outlines where piece in (select id from pieces where source_id in (${sources}))`
  const blobs = yield* findColumn(Text)`select path from blobs where source_id in (${sources})`
  const paths = blobs.filter((path) => names.has(hashOf(path)))
  yield* sql`delete from blobs where source_id in (${sources}) and path in ${jsonList(sql, paths)}`
  yield* sql`update sources set resume = null where session_id in ${sessions}`
  const steps = copied.map(({ id }) => id)
  yield* sql`delete from embedded_steps where session_id in ${sessions} and uuid in ${jsonList(sql, steps)}`
})

/** Says whether it found any. The caller holds the writer's lock, and then removes the old pieces' bytes. */
export const eraseCopiedHistory = Effect.fnUntraced(function* (suspects: ReadonlyArray<Suspect>) {
  const rows = yield* readCatalog(
    (sql) => findAll({ session_id: Text, marks: json(trusted<Marks>()), kin: json(Strings) })`
        select session_id, marks, kin from forgotten
        where session_id in ${jsonList(sql, unique(suspects.map(({ forgotten }) => forgotten)))}`,
  )
  const marks = new Map(rows.map((row) => [row.session_id, row.marks]))
  const likely = suspects.filter(({ forgotten, at }) => at === null || marks.get(forgotten)?.times.includes(at))
  if (likely.length === 0) return false
  const used = unique(likely.map(({ forgotten }) => forgotten)).flatMap((id) => marks.get(id) ?? [])
  const connection = yield* connectForUpkeep
  yield* connection.run(`create table marks as select unnest(from_json(?, '["VARCHAR"]'))`, [
    JSON.stringify(used.flatMap(({ rows }) => rows)),
  ])
  const copied = yield* copiedRowsIn(connection, yield* piecesOfSessions(likely.map(({ session }) => session)))
  const sessions = unique(copied.map(({ session }) => session))
  if (sessions.length === 0) return false

  const pieces = yield* piecesOfSessions(sessions)
  const { renumbered, segment } = yield* writeWithoutText(connection, pieces)
  yield* writeCatalog(
    Effect.fnUntraced(function* (sql) {
      yield* clearCatalog(pieces, copied, new Set(used.flatMap(({ names }) => names)))
      yield* addSegments([segment])
      yield* renumber(renumbered, segment.name)
      yield* saveSessions(sessions)
      for (const { session_id, kin } of rows) {
        const copiers = likely.flatMap(({ session, forgotten }) =>
          forgotten === session_id && sessions.includes(session) && !kin.includes(session) ? session : [],
        )
        if (copiers.length === 0) continue
        yield* sql`update forgotten set kin = ${JSON.stringify(unique([...kin, ...copiers]))} where session_id = ${session_id}`
        // Labels were made from the text that goes, unless it never stayed beyond the pass that read it.
        yield* sql`delete from labels where session_id in ${jsonList(sql, copiers)}`
        yield* sql`delete from checkpoints where session_id in ${jsonList(sql, copiers)}`
      }
      yield* sql`update state set must_erase = 1, history_checked = 0`
    }),
  )
  return true
}, Effect.scoped)
