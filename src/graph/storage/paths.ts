import * as Effect from "effect/Effect"
import { unique } from "../../platform/mod.ts"
import { findAll, type Query, Text } from "../../store/mod.ts"
import { pathOf } from "../rules/model.ts"
import { alternativesOf } from "../rules/scope-paths.ts"
import { findClaims, valuesOf } from "./revisions.ts"

/** Every file, folder and pattern that a claim is tied to, in any project of the store. */
export const pathsInMemory: Query<ReadonlyArray<string>> = Effect.gen(function* () {
  const rows = yield* findAll({ project_id: Text, path: Text })`
      select distinct project_id, path from graph_claims where path is not null and replaced_at is null`
  // Patterns share one entry in that column.
  const patterns = yield* Effect.forEach(
    rows.filter(({ path }) => path === "*"),
    ({ project_id }) => findClaims({ project: project_id }, { paths: ["*"] }),
  )
  return unique([
    ...rows.flatMap(({ path }) => (path === "*" ? [] : path)),
    ...valuesOf(patterns.flat())
      .flatMap((claim) => pathOf(claim) ?? [])
      .flatMap(alternativesOf),
  ])
})
