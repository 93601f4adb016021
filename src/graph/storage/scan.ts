// Reads all of a project's revisions a page at a time, so that memory use stays flat.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { keysOf } from "../../platform/mod.ts"
import { findAll, findColumn, Num, type Query, Text, TextOrNull } from "../../store/mod.ts"
import type { Revision } from "../rules/model.ts"
import { ClaimBody } from "./bodies.ts"
import { loadHead } from "./heads.ts"
import { lookupColumns } from "./recording.ts"
import { type Found, findClaims, findEntities, type Vantage } from "./revisions.ts"
import { isAmong } from "./sql.ts"

const PAGE = 2000

/** Each run of ids that the project has used, or the latest so many of them, in order. */
export const idPages = (project: string, latest = Number.POSITIVE_INFINITY) =>
  Effect.map(loadHead(project), function* ({ last_id }) {
    for (let first = Math.max(1, last_id - latest + 1); first <= last_id; first += PAGE)
      yield Array.from({ length: PAGE }, (_, at) => first + at)
  })

const pagesOf = <A>(find: (vantage: Vantage, filter: { readonly ids: ReadonlyArray<number> }) => Found<A>) =>
  Effect.fnUntraced(function* (vantage: Vantage, visit: (page: ReadonlyArray<Revision<A>>) => void) {
    for (const ids of yield* idPages(vantage.project)) visit(yield* find(vantage, { ids }))
  })

export const claimPages = pagesOf(findClaims)
export const entityPages = pagesOf(findEntities)

export const revisionIds = (project: string): Query<ReadonlyArray<number>> =>
  findColumn(Num)`select id from graph_claims where project_id = ${project}
      union all select id from graph_entities where project_id = ${project}`

const WHOLE_CLAIM = {
  ...{ id: Num, body: ClaimBody, recorded_at: Text, key_number: Num },
  ...{ subject_key: Text, predicate: Text, object_key: Text, subgraph: Text },
  ...{ valid_at: Text, invalid_at: TextOrNull, signature: TextOrNull, path: TextOrNull },
}

/** Claims whose look-up columns disagree with their bodies. */
export const driftedClaimIds = Effect.fnUntraced(function* (
  project: string,
): Effect.fn.Return<ReadonlyArray<number>, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const drifted: Array<number> = []
  for (const ids of yield* idPages(project)) {
    const rows = yield* findAll(WHOLE_CLAIM)`
      select * from graph_claims where project_id = ${project} and ${isAmong(sql, "id", ids)}`
    for (const row of rows) {
      const expected = lookupColumns(row.body, row.recorded_at)
      if (keysOf(expected).some((column) => row[column] !== expected[column])) drifted.push(row.id)
    }
  }
  return drifted
})
