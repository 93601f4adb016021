import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Feedback, isUnwritable } from "../../contract/mod.ts"
import { byteSize, type Span, sumOf } from "../../platform/mod.ts"
import { type Database, findNumber, jsonList, query } from "../../store/mod.ts"
import { holdLock } from "../corpus/corpus.ts"
import { outsideSandbox } from "../corpus/relayed.ts"
import { inGroups } from "../rules/groups.ts"
import { openViews } from "../sql/views.ts"
import { dropPieces, INDEX_LOCK, indexLag, type LivePiece, openScratchIndex, openSearchIndex } from "./index.ts"
import { indexable, type Matching, matchExpression, readableText } from "./text.ts"

export type Kind = "message" | "tool_call" | "tool_result"

/** Where a searchable text is: `n` is a step's `seq`, or a call's or a result's `n`. */
interface Document {
  readonly piece: number
  readonly kind: Kind
  readonly n: number
  /** The same in every copy of the text. */
  readonly identity: string | null
  readonly ts: number | null
}

export interface Match extends Document {
  readonly session_id: string
  readonly score: number
}

export interface SearchQuery {
  readonly text: string
  readonly limit: number
  readonly sessions: ReadonlyArray<string> | undefined
  readonly span: Span | undefined
}

/** A query's filters, as conditions on `session_id` and `ts`. */
export const narrowing = (sql: SqlClient, { sessions, span }: SearchQuery) => [
  ...(sessions ? [sql`session_id in ${jsonList(sql, sessions)}`] : []),
  ...(span ? [sql`ts >= ${span.start} and ts < ${span.end}`] : []),
]

/** Every searchable text, with the step that it belongs to. */
export const TEXTS = `(
  select piece, 'message' as kind, seq as n, seq as step_seq, uuid as identity, epoch_ms(ts) as ts, source as origin,
    concat_ws(chr(10), nullif(message, ''), reasoning) as text from _stored_steps
  union all
  select piece, 'tool_call', n, step_seq, concat(scope, tool_use_id), epoch_ms(ts), tool_name, input from _stored_calls
  union all
  select piece, 'tool_result', n, step_seq, nullif(concat(scope, tool_use_id), ''), epoch_ms(ts), tool_name,
    coalesce(content, error_text) from _stored_results
)`

/** Source bytes indexed in one transaction. A kill costs no more than that. */
const BATCH_BYTES = 16_000_000

type Text = Document & { readonly text: string }

/** Texts as one run of bytes, with where each is. SQLite cuts that apart much sooner than it parses a JSON list. */
const packed = (texts: ReadonlyArray<string>) => {
  const encoder = new TextEncoder()
  const bytes = new Uint8Array(3 * sumOf(texts, ({ length }) => length))
  let end = 0
  const spans = texts.map((text) => {
    const { written } = encoder.encodeInto(text, bytes.subarray(end))
    end += written
    return [end - written + 1, written]
  })
  return { bytes: bytes.subarray(0, end), spans }
}

const insertBatch = Effect.fnUntraced(function* (pieces: ReadonlyArray<LivePiece>, documents: ReadonlyArray<Text>) {
  const sql = yield* SqlClient
  const first = (yield* findNumber`select max(id) from documents`) + 1
  const places = documents.map(({ piece, kind, n, identity, ts }) => [piece, kind, n, identity, ts])
  const { bytes, spans } = packed(documents.map(({ kind, text }) => indexable(readableText(kind, text))))
  yield* sql`
    insert into documents select ${first} + key, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4
    from jsonb_each(${JSON.stringify(places)})`
  yield* sql`
    insert into words (rowid, text)
    select cast(${first} as integer) + key, cast(substr(${bytes}, value ->> 0, value ->> 1) as text)
    from jsonb_each(${JSON.stringify(spans)})`
  yield* sql`
    insert into indexed_pieces select value ->> 'id', value ->> 'session_id' from json_each(${JSON.stringify(pieces)})`
})

const addPieces = Effect.fnUntraced(function* (index: Database, missing: ReadonlyArray<LivePiece>) {
  const sessions = missing.length < 100 ? missing.map(({ session_id }) => session_id) : undefined
  const views = yield* openViews([TEXTS], { sessions })
  const feedback = yield* Feedback
  const batches = inGroups(missing, BATCH_BYTES, ({ bytes }) => bytes)
  const readAhead = (at: number) => {
    const ids = batches[at]?.map(({ id }) => id)
    if (!ids) return Effect.void
    return views.run(`create or replace table batch as select * from ${TEXTS}
      where piece between ${ids[0]} and ${ids.at(-1)} and piece in (select unnest([${ids.join()}])) and text <> ''`)
  }
  const total = sumOf(missing, ({ bytes }) => bytes)
  let done = 0
  yield* readAhead(0)
  for (const [at, batch] of batches.entries()) {
    yield* feedback.progress(`indexing for search: ${byteSize(done)} of ${byteSize(total)}`)
    done += sumOf(batch, ({ bytes }) => bytes)
    const documents = yield* views.rows<Text>("from batch")
    // DuckDB reads the next batch on its own threads, while this one is busy with SQLite.
    yield* Effect.all([readAhead(at + 1), index.write(insertBatch(batch, documents))], { concurrency: 2 })
  }
}, Effect.scoped)

const catchUp = Effect.fnUntraced(function* (index: Database) {
  const lag = yield* indexLag(index)
  if (lag.missing.length + lag.stale.length === 0) return
  // Any search brings the user's own index up to date.
  const relayed = yield* outsideSandbox("trace search", { text: "index", k: 1, mode: "lexical", refresh: false })
  if (Option.isSome(relayed) && (yield* indexLag(index)).missing.length < lag.missing.length) return
  yield* holdLock(INDEX_LOCK)
  // Another search may have done the work while this one waited.
  const { missing, stale } = yield* indexLag(index)
  yield* dropPieces(index, stale)
  if (missing.length > 0) yield* addPieces(index, missing)
}, Effect.scoped)

/** The indexes that hold the corpus between them. What the stored one cannot be given is indexed in memory. */
const currentIndexes = Effect.gen(function* () {
  const index = yield* openSearchIndex
  const inMemory = Effect.gen(function* () {
    const { missing, stale } = yield* indexLag(index)
    const scratch = yield* openScratchIndex
    if (missing.length > 0) yield* addPieces(scratch, missing)
    return { indexes: [index, scratch], stale }
  })
  return yield* Effect.catchIf(Effect.as(catchUp(index), { indexes: [index], stale: [] }), isUnwritable, () => inMemory)
})

/** Copied history matches again, so more is fetched than is wanted. */
const SPARE = 4

/** The best matches by BM25: first those that have every term, then longer words that begin so, then any term. */
export const keywordMatches = Effect.fnUntraced(function* (wanted: SearchQuery, terms: ReadonlyArray<string>) {
  const { limit } = wanted
  const { indexes, stale } = yield* currentIndexes
  const rankedIn = (index: Database, matching: Matching) =>
    index.read(
      query((sql) => {
        const conditions = [
          sql`words match ${matchExpression(terms, matching)}`,
          ...narrowing(sql, wanted),
          ...(stale.length > 0 ? [sql`piece not in ${jsonList(sql, stale)}`] : []),
        ]
        return sql<Match>`
            select piece, kind, n, identity, ts, session_id, -bm25(words) as score
            from words cross join documents on id = words.rowid cross join indexed_pieces using (piece)
            where ${sql.and(conditions)} order by score desc, ts desc, id limit ${limit * SPARE}`
      }),
    )

  const found = new Map<string, Match>()
  for (const matching of ["every term", "every start", "any term"] as const) {
    if (found.size >= limit || (matching === "any term" && terms.length === 1)) break
    const matches = yield* Effect.forEach(indexes, (index) => rankedIn(index, matching))
    for (const match of matches.flat().sort((a, b) => b.score - a.score)) {
      const key = `${match.kind} ${match.identity ?? `${match.piece} ${match.n}`}`
      const duplicate = found.get(key)
      // Of copies, the earliest is the original.
      if (!duplicate || (match.ts ?? 0) < (duplicate.ts ?? 0)) found.set(key, match)
    }
  }
  return [...found.values()].slice(0, limit)
}, Effect.scoped)
