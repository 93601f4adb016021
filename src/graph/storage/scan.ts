// Reads all of a project's revisions a page at a time, so that memory use stays flat.

import * as Effect from "effect/Effect"
import { keysOf } from "../../platform/mod.ts"
import { findAll, findColumn, Num, type Query, query, Text, TextOrNull } from "../../store/mod.ts"
import type { Claim, Entity, Revision } from "../rules/model.ts"
import { ClaimBody } from "./bodies.ts"
import { loadHead } from "./heads.ts"
import { lookupColumns } from "./recording.ts"
import { findClaims, findEntities, type Vantage } from "./revisions.ts"
import { isAmong } from "./sql.ts"

const PAGE = 2000

/** Calls `visit` with each run of ids that the project has used, or the latest so many of them, in order. */
export const idPages = Effect.fnUntraced(function* <E, R>(
  project: string,
  visit: (ids: ReadonlyArray<number>) => Effect.Effect<unknown, E, R>,
  latest = Number.POSITIVE_INFINITY,
) {
  const { last_id } = yield* loadHead(project)
  for (let first = Math.max(1, last_id - latest + 1); first <= last_id; first += PAGE)
    yield* visit(Array.from({ length: PAGE }, (_, at) => first + at))
})

export const claimPages = (
  vantage: Vantage,
  visit: (page: ReadonlyArray<Revision<Claim>>) => void,
  latest?: number,
): Query<void> => idPages(vantage.project, (ids) => Effect.map(findClaims(vantage, { ids }), visit), latest)

export const entityPages = (
  vantage: Vantage,
  visit: (page: ReadonlyArray<Revision<Entity>>) => void,
  latest?: number,
): Query<void> => idPages(vantage.project, (ids) => Effect.map(findEntities(vantage, { ids }), visit), latest)

export const revisionIds = (project: string): Query<ReadonlyArray<number>> =>
  findColumn(Num)`select id from graph_claims where project_id = ${project}
      union all select id from graph_entities where project_id = ${project}`

const WHOLE_CLAIM = {
  ...{ id: Num, body: ClaimBody, recorded_at: Text, key_number: Num },
  ...{ subject_key: Text, predicate: Text, object_key: Text, subgraph: Text },
  ...{ valid_at: Text, invalid_at: TextOrNull, signature: TextOrNull, path: TextOrNull },
}

/** Claims whose look-up columns disagree with their bodies. */
export const driftedClaimIds = Effect.fnUntraced(function* (project: string) {
  const drifted: Array<number> = []
  yield* idPages(project, (ids) =>
    query(
      (sql) => findAll(WHOLE_CLAIM)`
          select * from graph_claims where project_id = ${project} and ${isAmong(sql, "id", ids)}`,
    ).pipe(
      Effect.andThen((rows) => {
        for (const row of rows) {
          const expected = lookupColumns(row.body, row.recorded_at)
          if (keysOf(expected).some((column) => row[column] !== expected[column])) drifted.push(row.id)
        }
      }),
    ),
  )
  return drifted
})
