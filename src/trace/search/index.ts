import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { command, type Problem, StoreDamaged } from "../../contract/mod.ts"
import { mayExist, sumOf } from "../../platform/mod.ts"
import {
  type Database,
  findAll,
  findColumn,
  findValue,
  jsonList,
  LocalDatabases,
  type Migration,
  Num,
  query,
  type RowOf,
  removeDatabase,
  Text,
} from "../../store/mod.ts"
import { Corpus, holdLock, readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"

/** The index holds words and where they are, not the texts. It can always be built again from the corpus. */
const migrations: ReadonlyArray<Migration> = [
  {
    name: "0001_search",
    statements: [
      "create table indexed_pieces (piece integer primary key, session_id text not null)",
      `create table documents (
        id integer primary key,
        piece integer not null,
        kind text not null,
        n integer not null,
        identity text,
        ts integer
      )`,
      "create index documents_by_piece on documents (piece)",
      `create virtual table words using fts5(
        text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
      )`,
    ],
  },
  // Left alone, FTS5 spends much of its time merging what it has just written.
  {
    name: "0002_larger_buffer",
    statements: ["insert into words (words, rank) values ('hashsize', 32000000), ('automerge', 12)"],
  },
]

export const INDEX_LOCK = "search"

const REMEDY = "delete it, and the next search builds it again"

const indexFile = Effect.map(Corpus, ({ pathOf }) => pathOf("search.db"))

export const openSearchIndex: Effect.Effect<Database, never, Corpus | Path | LocalDatabases | Scope.Scope> = Effect.gen(
  function* () {
    const file = (yield* Corpus).exists ? yield* indexFile : ":memory:"
    return yield* (yield* LocalDatabases).open(file, migrations, REMEDY)
  },
)

/** An empty index that lasts as long as the scope. */
export const openScratchIndex: Effect.Effect<Database, never, LocalDatabases | Scope.Scope> = Effect.flatMap(
  LocalDatabases,
  ({ open }) => open(":memory:", migrations),
)

const LivePiece = { id: Num, session_id: Text, bytes: Num }
export type LivePiece = RowOf<typeof LivePiece>

/** The pieces that the index lacks, and those that it still has although they were replaced or removed. */
export const indexLag = Effect.fnUntraced(function* (
  index: Database,
): Effect.fn.Return<
  { readonly missing: ReadonlyArray<LivePiece>; readonly stale: ReadonlyArray<number> },
  CorpusFault,
  Corpus
> {
  const live = yield* readCatalog(findAll(LivePiece)`
        select pieces.id, session_id, bytes from pieces join sources on sources.id = source_id order by pieces.id`)
  const stale = new Set(yield* index.read(findColumn(Num)`select piece from indexed_pieces`))
  return { missing: live.filter(({ id }) => !stale.delete(id)), stale: [...stale] }
})

/** How much transcript the next search would have to index first. */
export const unindexedBytes: Effect.Effect<number, CorpusFault, Corpus | Path | LocalDatabases> = Effect.flatMap(
  openSearchIndex,
  indexLag,
).pipe(
  Effect.map(({ missing }) => sumOf(missing, ({ bytes }) => bytes)),
  Effect.scoped,
)

export const dropPieces = (index: Database, pieces: ReadonlyArray<number>): Effect.Effect<void, CorpusFault> =>
  index.write(
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const gone = sql`piece in ${jsonList(sql, pieces)}`
      yield* sql`delete from words where rowid in (select id from documents where ${gone})`
      yield* sql`delete from documents where ${gone}`
      yield* sql`delete from indexed_pieces where ${gone}`
    }),
  )

const hasIndex = Effect.flatMap(indexFile, mayExist)

/** Fails if the index is damaged, or has a piece as another session's than the catalog has. One that is behind is sound. */
export const requireSoundIndex: Effect.Effect<void, CorpusFault, Corpus | Path | FileSystem | LocalDatabases> =
  Effect.gen(function* () {
    if (!(yield* hasIndex)) return
    const index = yield* openSearchIndex
    const [verdict, indexed] = yield* index.read(
      Effect.all([
        findValue(Text)`pragma quick_check(1)`,
        query((sql) => sql`select piece, session_id from indexed_pieces`.values),
      ]),
    )
    const misplaced = yield* readCatalog(
      (sql) => sql`
      select 1 from json_each(${JSON.stringify(indexed)}) cross join pieces on pieces.id = value ->> 0
      join sources on sources.id = source_id where session_id <> value ->> 1 limit 1`,
    )
    if (verdict === "ok" && misplaced.length === 0) return
    const how = misplaced.length > 0 ? "is of another corpus" : "is damaged"
    return yield* new StoreDamaged({ message: `${index.location} ${how}; ${REMEDY}` })
  }).pipe(
    Effect.scoped,
    Effect.mapError((error) =>
      error.message.endsWith(REMEDY) ? Object.assign(error, { hint: command`trace materialize --force` }) : error,
    ),
  )

const removeIndex = Effect.flatMap(indexFile, removeDatabase)

/** Runs `use` on the index, and deletes an index that proves damaged. */
const orRemove = <E extends Problem, R>(use: Effect.Effect<void, E, R>) =>
  Effect.zipRight(
    holdLock(INDEX_LOCK),
    Effect.catchIf(
      use,
      ({ message }) => message.endsWith(REMEDY),
      () => removeIndex,
    ),
  ).pipe(Effect.scoped)

export const mendSearchIndex = orRemove(requireSoundIndex)

/** Removes the words of removed sessions from the index's bytes. FTS5 only marks them until it is rewritten. */
export const scrubSearchIndex = Effect.gen(function* () {
  if (!(yield* hasIndex)) return
  const index = yield* openSearchIndex
  yield* dropPieces(index, (yield* indexLag(index)).stale)
  yield* index.write(query((sql) => sql`insert into words (words) values ('optimize')`))
  yield* index.scrub
}).pipe(Effect.scoped, orRemove)
