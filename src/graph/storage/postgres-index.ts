// The search index on PostgreSQL: a GIN index on each document's terms. Its own text search would stem them again.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { jsonRows, noteGrowth, query } from "../../store/mod.ts"
import { SearchIndex } from "./search-index.ts"
import { isAmong } from "./sql.ts"

export const layerPostgresIndex: Layer.Layer<SearchIndex> = Layer.succeed(SearchIndex, {
  add: (project, documents) =>
    Effect.gen(function* () {
      const sql = yield* SqlClient
      const rows = documents.map(([id, { title, body }]) => ({
        id,
        title_terms: title.length,
        terms: [...title, ...body].join(" "),
      }))
      for (const some of jsonRows(sql, { id: "integer", title_terms: "integer", terms: "text" }, rows)) {
        yield* sql`insert into graph_search (project_id, id, title_terms, terms)
          select ${project}, id, title_terms, string_to_array(terms, ' ') from (${some}) as given`
      }
      yield* noteGrowth(sql, "graph_search", rows.length)
    }),

  // `id + 0`, or PostgreSQL would walk the whole project in order, hoping to meet a rare term early.
  postings: (project, groups, { lastId, limit }) =>
    query(
      (sql) => sql<{ ids: ReadonlyArray<number> }>`
        select to_json(array(
          select id from graph_search
          where terms @> string_to_array(wanted.terms, ' ') and project_id || '' = ${project} and id + 0 <= ${lastId}
          order by id + 0 desc limit ${limit}
        )) as ids
        from unnest(${groups.map((terms) => terms.join(" "))}::text[]) with ordinality as wanted (terms, place)
        order by place`,
    ).pipe(Effect.map((rows) => rows.map(({ ids }) => ids))),

  documents: (project, ids) =>
    query(
      (sql) => sql<{ id: number; title: ReadonlyArray<string>; body: ReadonlyArray<string> }>`
        select id, to_json(terms[:title_terms]) as title, to_json(terms[title_terms + 1:]) as body from graph_search
        where project_id = ${project} and ${isAmong(sql, "id", ids)} order by id`,
    ).pipe(Effect.map((rows) => new Map(rows.map(({ id, ...document }) => [id, document])))),

  ids: (project) =>
    query((sql) => sql<{ id: number }>`select id from graph_search where project_id = ${project} order by id`).pipe(
      Effect.map((rows) => rows.map(({ id }) => id)),
    ),

  erase: (project, ids) =>
    query(
      (sql) => sql`delete from graph_search
        where project_id = ${project} ${ids === "all" ? sql`` : sql`and ${isAmong(sql, "id", ids)}`}`,
    ),
})
