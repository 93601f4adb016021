// The search index on PostgreSQL: a GIN index on each document's terms. Its own text search would stem them again.

import * as Effect from "effect/Effect"
import { Strings } from "../../platform/mod.ts"
import { findAll, findColumn, insertAll, Num, query, trusted } from "../../store/mod.ts"
import type { SearchIndex } from "./search-index.ts"
import { isAmong } from "./sql.ts"

export const postgresIndex: SearchIndex["Type"] = {
  add: (project, documents) =>
    insertAll(
      "graph_search",
      documents.map(([id, { title, body }]) => ({
        project_id: project,
        id,
        title_terms: title.length,
        terms: [...title, ...body],
      })),
    ),

  // `id + 0`, or PostgreSQL would walk the whole project in order, hoping to meet a rare term early.
  postings: (project, groups, { lastId, limit }) =>
    findColumn(trusted<ReadonlyArray<number>>())`
        select to_json(array(
          select id from graph_search
          where terms @> string_to_array(wanted.terms, ' ') and project_id || '' = ${project} and id + 0 <= ${lastId}
          order by id + 0 desc limit ${limit}
        )) as ids
        from unnest(${groups.map((terms) => terms.join(" "))}::text[]) with ordinality as wanted (terms, place)
        order by place`,

  documents: (project, ids) =>
    query(
      (sql) => findAll({ id: Num, title: Strings, body: Strings })`
        select id, to_json(terms[:title_terms]) as title, to_json(terms[title_terms + 1:]) as body from graph_search
        where project_id = ${project} and ${isAmong(sql, "id", ids)} order by id`,
    ).pipe(Effect.map((rows) => new Map(rows.map(({ id, ...document }) => [id, document])))),

  ids: (project) => findColumn(Num)`select id from graph_search where project_id = ${project} order by id`,

  erase: (project, ids) =>
    query(
      (sql) => sql`delete from graph_search
        where project_id = ${project} ${ids === "all" ? sql`` : sql`and ${isAmong(sql, "id", ids)}`}`,
    ),

  clear: query((sql) => sql`delete from graph_search`),
}
