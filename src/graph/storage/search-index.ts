import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import {
  findAll,
  findColumn,
  findNumber,
  insertAll,
  json,
  Num,
  type Query,
  query,
  Text,
  trusted,
} from "../../store/mod.ts"
import type { Document } from "../retrieval/terms.ts"
import { isAmong } from "./sql.ts"

/**
 * Which revisions hold which terms. It does no ranking and no tokenizing, so every database gives the same results.
 * Each call belongs to the caller's transaction.
 */
export class SearchIndex extends Context.Tag("orlop/SearchIndex")<
  SearchIndex,
  {
    readonly add: (project: string, documents: ReadonlyArray<readonly [id: number, Document]>) => Query<void>
    /** For each group of terms, the newest `limit` ids up to `lastId` that hold all of the group, newest first. */
    readonly postings: (
      project: string,
      groups: ReadonlyArray<ReadonlyArray<string>>,
      bounds: { readonly lastId: number; readonly limit: number },
    ) => Query<ReadonlyArray<ReadonlyArray<number>>>
    readonly documents: (project: string, ids: ReadonlyArray<number>) => Query<ReadonlyMap<number, Document>>
    readonly ids: (project: string) => Query<ReadonlyArray<number>>
    /** Leaves no trace of the documents' terms in the index. */
    readonly erase: (project: string, ids: ReadonlyArray<number> | "all") => Query<void>
    /** Erases every project's documents. One `erase` for each would rebuild the whole index as many times. */
    readonly clear: Query<void>
  }
>() {
  static readonly layerFts5: Layer.Layer<SearchIndex> = Layer.sync(this, () => fts5Index)
}

/** Holds back the additions of several writes to one project until the last is done. None of them may search. */
export const indexingAtEnd = Effect.fnUntraced(function* <A, E, R>(project: string, writes: Effect.Effect<A, E, R>) {
  const index = yield* SearchIndex
  const held: Array<Parameters<typeof index.add>[1]> = []
  const result = yield* Effect.provideService(writes, SearchIndex, {
    ...index,
    add: (_, documents) => Effect.sync(() => void held.push(documents)),
  })
  yield* index.add(project, held.flat())
  return result
})

/** Each project has a range of row ids to itself, which FTS5 can seek to. */
const RANGE = 2 ** 32
const FIELD_BREAK = "|"
const PostedIds = json(trusted<ReadonlyArray<number>>())

const rangeStart = (project: string) =>
  Effect.map(
    findNumber`select number from graph_search_ranges where project_id = ${project}`,
    (number) => number * RANGE,
  )

const words = (field = "") => (field === "" ? [] : field.split(" "))

/** A delete only adds a marker that repeats the terms. Building the index anew drops both. */
const rebuild = query((sql) => sql`insert into graph_search (graph_search) values ('rebuild')`)

export const fts5Index: SearchIndex["Type"] = {
  add: Effect.fnUntraced(function* (project, documents) {
    yield* query((sql) => sql`insert or ignore into graph_search_ranges (project_id) values (${project})`)
    const start = yield* rangeStart(project)
    const rows = documents.map(([id, { title, body }]) => ({
      rowid: start + id,
      terms: title.join(" ") + FIELD_BREAK + body.join(" "),
    }))
    yield* insertAll("graph_search", rows)
  }),

  postings: Effect.fnUntraced(function* (project, groups, { lastId, limit }) {
    const start = yield* rangeStart(project)
    const matches = groups.map((terms) => terms.map((term) => `"${term.replaceAll('"', '""')}"`).join(" "))
    // The casts matter: FTS5 ignores a bound on rowid that is not an integer, and JavaScript binds floats.
    return yield* query(
      (sql) => findColumn(PostedIds)`
          select (
            select json_group_array(id) from (
              select rowid & ${sql.literal(String(RANGE - 1))} as id from graph_search
              where graph_search match wanted.value
                and rowid between cast(${start} as integer) and cast(${start + lastId} as integer)
              order by rowid desc limit ${limit}
            )
          ) as ids
          from json_each(${JSON.stringify(matches)}) as wanted order by wanted.key`,
    )
  }),

  documents: Effect.fnUntraced(function* (project, ids) {
    const start = yield* rangeStart(project)
    const rowids = ids.map((id) => start + id)
    const rows = yield* query(
      (sql) =>
        findAll({ id: Num, terms: Text })`
          select rowid as id, terms from graph_search where ${isAmong(sql, "rowid", rowids)}`,
    )
    return new Map(
      rows.map(({ id, terms }) => {
        const [title, body] = terms.split(FIELD_BREAK)
        return [id - start, { title: words(title), body: words(body) }]
      }),
    )
  }),

  ids: Effect.fnUntraced(function* (project) {
    const start = yield* rangeStart(project)
    const rows = yield* findColumn(Num)`
        select rowid from graph_search where rowid between ${start} and ${start + RANGE - 1}`
    return rows.map((id) => id - start)
  }),

  erase: Effect.fnUntraced(function* (project, ids) {
    const start = yield* rangeStart(project)
    yield* query((sql) => {
      const rowids = ids === "all" ? [] : ids.map((id) => start + id)
      const doomed =
        ids === "all" ? sql`rowid between ${start} and ${start + RANGE - 1}` : isAmong(sql, "rowid", rowids)
      return sql`delete from graph_search where ${doomed}`
    })
    yield* rebuild
  }),

  clear: Effect.zipRight(
    query((sql) => sql`delete from graph_search`),
    rebuild,
  ),
}
