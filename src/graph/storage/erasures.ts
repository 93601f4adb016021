import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { machineIn } from "../../project/mod.ts"
import { findAll, insertAll, type Query, query } from "../../store/mod.ts"
import { bumped, loadHead, saveHead } from "./heads.ts"
import { SearchIndex } from "./search-index.ts"
import { isAmong } from "./sql.ts"

/** That something was erased, by whom and why. Of what it was, only a hash of its key is kept. */
export const Erasure = Schema.Struct({
  key_hash: Schema.String,
  erased_at: Schema.String,
  actor: Schema.String,
  reason: Schema.String,
  entities: Schema.Number,
  claims: Schema.Number,
})
export type Erasure = typeof Erasure.Type

export const logErasure = (project: string, erasure: Erasure): Query<void> =>
  insertAll("graph_erasures", [{ project_id: project, ...erasure }])

export const loadErasures = (project: string): Query<ReadonlyArray<Erasure>> =>
  findAll(Erasure.fields)`select * from graph_erasures where project_id = ${project} order by erased_at desc`

/** Deletes revisions, and leaves the search index to the caller. */
export const deleteRevisions = (project: string, ids: ReadonlyArray<number>): Query<void> =>
  query((sql) =>
    Effect.forEach(
      ["graph_entities", "graph_claims"],
      (table) => sql`delete from ${sql(table)} where project_id = ${project} and ${isAmong(sql, "id", ids)}`,
    ),
  )

/** Deletes all of a project's memory. Its versions move on, so that no batch can expect the old state. */
export const wipe = Effect.fnUntraced(function* (project: string) {
  // The other clones of a shared project may have yet to hear of an erasure.
  const erasures = (yield* machineIn(project)) === undefined ? ["graph_erasures"] : []
  for (const table of ["graph_entities", "graph_claims", "graph_plans", "graph_inbox", ...erasures]) {
    yield* query((sql) => sql`delete from ${sql(table)} where project_id = ${project}`)
  }
  yield* (yield* SearchIndex).erase(project, "all")
  const { versions, ...head } = yield* loadHead(project)
  yield* saveHead(project, { ...head, last_id: 0, versions: bumped(versions, Object.keys(versions)) })
})
