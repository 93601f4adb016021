import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { WriteOperations } from "../../graph/mod.ts"
import type { Repository } from "../../project/mod.ts"
import { baselineOf } from "./baseline.ts"
import { surveyRepository } from "./survey.ts"

export const Scan = Schema.Struct({
  manifests: Schema.Array(Schema.String),
  codeowners: Schema.NullOr(Schema.String),
  commits: Schema.Number,
  skipped: Schema.Array(Schema.String),
  /** The mutation batch's. */
  operations: Schema.Array(Schema.Record({ key: Schema.String, value: Schema.Unknown })),
  /** Null in a dry run, and where nothing was found. */
  plan_id: Schema.NullOr(Schema.String),
})
export type Scan = typeof Scan.Type

export const scanRepository = (repository: Repository) =>
  Effect.map(
    surveyRepository(repository),
    ({ survey, skipped }): Scan => ({
      manifests: survey.packages.map(({ file }) => file),
      codeowners: survey.codeowners?.file ?? null,
      commits: survey.commits.length,
      skipped,
      operations: baselineOf(survey),
      plan_id: null,
    }),
  )

/** A plan and no more: a repository's text reaches agents only once someone has committed it. */
export const proposeScan = (scan: Scan) =>
  Effect.gen(function* () {
    if (scan.operations.length === 0) return scan
    const batch = JSON.parse(JSON.stringify({ created_by: { surface: "setup" }, operations: scan.operations }))
    const { plan_id } = yield* WriteOperations.propose.serve({ batch, ttl: "7d" })
    return { ...scan, plan_id }
  })
