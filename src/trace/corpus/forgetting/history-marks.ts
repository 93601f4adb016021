// Resuming or forking copies a session's history into another. A forgotten session leaves hashes of its rows, by which
// those copies are known, now and whenever they are read again.

import * as Effect from "effect/Effect"
import { groupBy, unique } from "../../../platform/mod.ts"
import { FORGOTTEN } from "../../../project/mod.ts"
import { findAll, jsonList, Num, NumOrNull, type RowOf, Text, TextOrNull } from "../../../store/mod.ts"
import type { TableName } from "../../convert/rows.ts"
import { hashOf } from "../../publish/plan.ts"
import { connectForUpkeep, parquetFiles, sqlText } from "../../sql/duckdb.ts"
import { Corpus, readCatalog } from "../corpus.ts"
import { segmentPath, tablesIn } from "../job.ts"

export interface Marks {
  /** The times of its steps. A copy that keeps them begins at one of them. */
  readonly times: ReadonlyArray<number>
  /** Two hashes of each row that has text: one with the row's id, and one without. */
  readonly rows: ReadonlyArray<string>
  /** The hashes of its first prompt and of the paths of its blobs. */
  readonly names: ReadonlyArray<string>
}

/** Where a table keeps its text. Each field is an expression in DuckDB's SQL. */
export interface TextColumns {
  readonly id: string
  readonly text: string
  /** The step that it belongs to. */
  readonly step: string
  /** Its file says that it is a copy, which may have been given a new id. */
  readonly isCopy: string
  /** By column: what replaces its value when the text is erased. */
  readonly blank: Readonly<Record<string, string>>
}

const BLANK = sqlText(FORGOTTEN)

/** The tables that hold a session's text. */
export const TEXT_TABLES: ReadonlyMap<TableName, TextColumns> = new Map<TableName, TextColumns>([
  [
    "steps",
    {
      ...{ id: "uuid", text: "concat(message, reasoning)", step: "seq", isCopy: "is_foreign or is_inherited" },
      blank: { message: BLANK, reasoning: "null", images: "null", detail: "null" },
    },
  ],
  [
    "calls",
    {
      id: "tool_use_id",
      text: "input",
      step: "step_seq",
      isCopy: "is_foreign",
      blank: { input: "'{}'", extra: "null" },
    },
  ],
  [
    "results",
    {
      ...{ id: "tool_use_id", text: "concat(command, content, error_text)", step: "step_seq", isCopy: "is_foreign" },
      blank: {
        ...{ command: "null", images: "null", detail: "null" },
        content: `if(content is null, null, ${BLANK})`,
        error_text: `if(error_text is null, null, ${BLANK})`,
      },
    },
  ],
  [
    "events",
    {
      // A short one with no id, such as a change of mode, is the same in any session.
      text: "if(uuid is null and length(payload) < 100, '', payload)",
      ...{ id: "uuid", step: "null::bigint", isCopy: "false", blank: { payload: "'{}'" } },
    },
  ],
])

export const hasText = ({ text }: TextColumns): string => `${text} not in ('', '{}', ${BLANK})`
export const markOfText = ({ text }: TextColumns): string => `left(md5(${text}), 16)`
export const markOfRow = ({ id, text }: TextColumns): string => `left(md5(concat(${id}, ' ', ${text})), 16)`

const PlacedPiece = {
  id: Num,
  source_id: Num,
  session_id: Text,
  segment: Text,
  tables: Text,
  bytes: Num,
  first_prompt: TextOrNull,
}
export type PlacedPiece = RowOf<typeof PlacedPiece>

export const piecesOfSessions = (sessions: ReadonlyArray<string>) =>
  readCatalog(
    (sql) => findAll(PlacedPiece)`
      select pieces.id, source_id, session_id, segment, tables, pieces.bytes,
        facts ->> 'first_prompt' as first_prompt
      from sources join pieces on source_id = sources.id join segments on segments.name = segment
      where session_id in ${jsonList(sql, sessions)} order by pieces.id`,
  )

/** The files of one table that hold these pieces, as a relation. Nothing, if there are none. */
export const storedRows = (pieces: ReadonlyArray<PlacedPiece>, table: TableName) =>
  Effect.map(Corpus, ({ pathOf }) => {
    const segments = unique(pieces.flatMap(({ segment, tables }) => (tablesIn(tables).includes(table) ? segment : [])))
    return segments.length === 0 ? undefined : parquetFiles(segments.map((name) => pathOf(segmentPath(name, table))))
  })

/** Where a file's own history begins: after the last response that it copied from another session. */
const copiedParts = (sessions: ReadonlyArray<string>) =>
  readCatalog(
    (sql) => findAll({ source_id: Num, seq: Num, ts: NumOrNull })`
      select source_id, max(seq) as seq, max(ts) as ts
      from sources join pieces on source_id = sources.id join responses copy on piece = pieces.id
      where sources.session_id in ${jsonList(sql, sessions)} and (is_borrowed or (is_outranked and exists (
        select 1 from responses first
        where first.key = copy.key and not first.is_outranked and first.session_id <> copy.session_id)))
      group by source_id`,
  )

/** By session. What a session itself copied is another's, and is left out. */
export const marksOfSessions = Effect.fnUntraced(function* (sessions: ReadonlyArray<string>) {
  const pieces = yield* piecesOfSessions(sessions)
  const copied = new Map((yield* copiedParts(sessions)).map((part) => [part.source_id, part]))
  const own = pieces.map(({ id, source_id }) => {
    const { seq = -1, ts = null } = copied.get(source_id) ?? {}
    return { piece: id, after_seq: seq, after_ts: ts }
  })
  const blobs = yield* readCatalog(
    (sql) => findAll({ session_id: Text, path: Text })`
        select session_id, blobs.path from sources join blobs on source_id = id where session_id in ${jsonList(sql, sessions)}`,
  )
  const marks = new Map(sessions.map((id) => [id, { times: new Set<number>(), rows: new Set<string>() }]))
  const connection = yield* connectForUpkeep
  for (const [table, columns] of TEXT_TABLES) {
    const stored = yield* storedRows(pieces, table)
    if (stored === undefined) continue
    yield* connection.stream(
      `select session_id, epoch_ms(ts), ${markOfRow(columns)}, ${markOfText(columns)},
          ${hasText(columns)} and coalesce(${columns.step} > after_seq, epoch_ms(ts) > after_ts, after_seq < 0)
        from ${stored} join (
          select unnest(from_json(?, '[{"piece": "BIGINT", "after_seq": "BIGINT", "after_ts": "BIGINT"}]'), recursive := true)
        ) using (piece)`,
      [JSON.stringify(own)],
      (rows) =>
        Effect.sync(() => {
          for (const [session, ts, ofRow, ofText, isOwn] of rows) {
            const found = marks.get(String(session))
            if (table === "steps" && ts !== null) found?.times.add(Number(ts))
            if (isOwn) found?.rows.add(String(ofRow)).add(String(ofText))
          }
        }),
    )
  }
  const names = groupBy(
    [
      ...blobs.map(({ session_id, path }) => ({ session_id, name: path })),
      ...pieces.flatMap(({ session_id, first_prompt: name }) => (name ? { session_id, name } : [])),
    ],
    ({ session_id }) => session_id,
  )
  return new Map(
    Array.from(marks, ([id, { times, rows }]): [string, Marks] => [
      id,
      { times: [...times], rows: [...rows], names: (names.get(id) ?? []).map(({ name }) => hashOf(name)) },
    ]),
  )
}, Effect.scoped)
