// Reads all of a project's revisions a page at a time, so that memory use stays flat.

import * as Effect from "effect/Effect"
import { type Query, query } from "../../store/mod.ts"
import type { Claim, Entity, Revision } from "../rules/model.ts"
import { decodeClaim } from "./bodies.ts"
import { loadHead } from "./heads.ts"
import { lookupColumns } from "./recording.ts"
import { findClaims, findEntities, type Vantage } from "./revisions.ts"
import { isAmong } from "./sql.ts"

const PAGE = 2000

/** Calls `visit` with each run of ids that the project has used, or the latest so many of them, in order. */
export const idPages = <E, R>(
  project: string,
  visit: (ids: ReadonlyArray<number>) => Effect.Effect<unknown, E, R>,
  latest = Number.POSITIVE_INFINITY,
) =>
  Effect.gen(function* () {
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
  query(
    (sql) => sql<{ id: number }>`select id from graph_claims where project_id = ${project}
      union all select id from graph_entities where project_id = ${project}`,
  ).pipe(Effect.map((rows) => rows.map(({ id }) => id)))

/** Claims whose look-up columns disagree with their bodies. */
export const driftedClaimIds = (project: string): Query<ReadonlyArray<number>> =>
  Effect.gen(function* () {
    const drifted: Array<number> = []
    yield* idPages(project, (ids) =>
      query(
        (sql) => sql<{ id: number; body: string; recorded_at: string } & Record<string, unknown>>`
          select * from graph_claims where project_id = ${project} and ${isAmong(sql, "id", ids)}`,
      ).pipe(
        Effect.andThen((rows) => {
          for (const row of rows) {
            const expected = Object.entries(lookupColumns(decodeClaim(row.body), row.recorded_at))
            if (expected.some(([column, value]) => row[column] !== value)) drifted.push(row.id)
          }
        }),
      ),
    )
    return drifted
  })
