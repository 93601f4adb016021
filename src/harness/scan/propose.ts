import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { exportGraph, mutate, propose, Snapshot } from "../../graph/mod.ts"
import { exists, recordOf, StringOrNull, Strings } from "../../platform/mod.ts"
import type { Repository } from "../../project/mod.ts"
import { baselineOf, takenWhole } from "./baseline.ts"
import { surveyRepository } from "./survey.ts"

const SCANNER = { surface: "setup" }

/**
 * The live claims that an earlier scan made and this one does not. A file that is there but is not among those read
 * `whole` proves nothing, and a claim that has other evidence too is left alone.
 */
const outdatedClaims = Effect.fnUntraced(function* (
  { root, name, remote }: Repository,
  whole: ReadonlyArray<string>,
  batch: unknown,
) {
  const { join } = yield* Path
  const exported = yield* Effect.catchTag(exportGraph.serve({}), "file_exists", Effect.die)
  const { claims } = yield* Effect.orDie(Schema.decodeUnknown(Snapshot)(exported.snapshot))
  const prefix = `${remote ?? name}:`
  const isSettledBy = ({ source_ref }: { readonly source_ref: string }) => {
    const file = source_ref.slice(prefix.length)
    if (!source_ref.startsWith(prefix)) return Effect.succeed(false)
    return whole.includes(file) ? Effect.succeed(true) : Effect.negate(exists(join(root, file)))
  }
  const live = claims.filter(({ created_by, invalid_at }) => created_by?.surface === SCANNER.surface && !invalid_at)
  const cited = live.filter(({ evidence }) => evidence?.length)
  const scanned = yield* Effect.filter(cited, ({ evidence = [] }) => Effect.every(evidence, isSettledBy))
  if (scanned.length === 0) return []
  const { diff } = yield* mutate.serve({ batch, dry_run: true })
  // A claim that was ended and made again has a suffix to its key.
  const stem = (key = "") => key.replace(/~[^:]*$/, "")
  const current = new Set(diff.claim_keys.map(stem))
  return scanned.filter(({ claim_key }) => !current.has(stem(claim_key)))
})

export const Scan = Schema.Struct({
  manifests: Strings,
  codeowners: StringOrNull,
  commits: Schema.Number,
  skipped: Strings,
  /** The files of which nothing was left out. */
  whole: Strings,
  /** What an earlier scan found and the plan ends. A dry run does not look. */
  outdated: Strings,
  /** The mutation batch's. */
  operations: Schema.Array(recordOf(Schema.Unknown)),
  /** Null in a dry run, and where nothing was found. */
  plan_id: StringOrNull,
})
export type Scan = typeof Scan.Type

export const scanRepository = (repository: Repository) =>
  Effect.map(surveyRepository(repository), ({ survey, skipped }) => ({
    manifests: survey.packages.map(({ file }) => file),
    codeowners: survey.codeowners?.file ?? null,
    commits: survey.commits.length,
    skipped,
    whole: takenWhole(survey),
    outdated: [],
    operations: baselineOf(survey),
    plan_id: null,
  }))

/** A plan and no more: a repository's text reaches agents only once someone has committed it. */
export const proposeScan = Effect.fnUntraced(function* (scan: Scan, repository: Repository) {
  if (scan.operations.length === 0) return scan
  const batchOf = (operations: Scan["operations"]) => JSON.parse(JSON.stringify({ created_by: SCANNER, operations }))
  const outdated = yield* outdatedClaims(repository, scan.whole, batchOf(scan.operations))
  const endings = outdated.map(({ claim_key }) => ({
    op: "retract_claim",
    claim_key,
    reason: "a later scan did not find it",
  }))
  const operations = [...endings, ...scan.operations]
  const { plan_id } = yield* propose.serve({ batch: batchOf(operations), ttl: "7d" })
  const facts = outdated.map(({ description, subject_key }) => description ?? subject_key)
  return { ...scan, operations, plan_id, outdated: facts }
})
