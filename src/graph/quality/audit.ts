// Runs the quality rules over all of a project's memory.

import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { counted, keysOf } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { endOf, startOf } from "../rules/dates.ts"
import {
  claimFindings,
  conflictFindings,
  entityFindings,
  type Finding,
  finding,
  isSingleValued,
  type Outline,
  outlineOf,
  reports,
} from "../rules/findings.ts"
import { type Claim, type Counts, endsOf } from "../rules/model.ts"
import type { Verification } from "../rules/mutation/plan.ts"
import { claimsAround, findClaims, findEntities, type Moment } from "../storage/revisions.ts"
import { driftedClaimIds, idPages, revisionIds } from "../storage/scan.ts"
import { SearchIndex } from "../storage/search-index.ts"

export interface AuditOptions {
  readonly subgraph?: string
  /** The confidence below which a claim is reported. */
  readonly threshold?: number
  /** Also compare the indexes with the claims, which reads every revision. */
  readonly indexes?: boolean
  /** Examine only so many of the latest revisions. */
  readonly latest?: number
}

const indexFindings = Effect.fnUntraced(function* (project: string) {
  const indexed = new Set(yield* (yield* SearchIndex).ids(project))
  const stored = yield* revisionIds(project)
  const missing = stored.filter((id) => !indexed.has(id)).length
  const stray = indexed.size - (stored.length - missing)
  const drifted = (yield* driftedClaimIds(project)).length
  const problems = [
    missing > 0 && `the search index lacks ${counted(missing, "revision")}`,
    stray > 0 && `the search index holds ${counted(stray, "unknown revision")}`,
    drifted > 0 && `${counted(drifted, "claim")} cannot be looked up as stored`,
  ].filter(Boolean)
  return problems.length === 0
    ? []
    : [finding("projection-drift", "error", {}, problems.join("; "), command`graph repair --all --yes`)]
})

/** Every finding of every report, errors first. */
export const audit = Effect.fnUntraced(function* (
  moment: Moment,
  { subgraph, threshold = 0.5, indexes = false, latest }: AuditOptions = {},
) {
  const { project, knownAt, asOf, hasLaterWrites } = moment
  const findings: Array<Finding> = []
  const singleValued: Array<Claim> = []
  const linked = new Set<string>()
  const inSubgraph = new Set<string>()
  for (const ids of yield* idPages(project, latest)) {
    for (const { value: claim } of yield* findClaims({ project, knownAt }, { ids })) {
      const ends = endsOf(claim)
      const [start, end] = hasLaterWrites
        ? [startOf(claim, asOf), endOf(claim, asOf)]
        : [claim.valid_at, claim.invalid_at]
      const isOver = end !== null && end <= asOf
      if (!isOver) for (const key of ends) linked.add(key)
      if (claim.subgraph !== (subgraph ?? claim.subgraph)) continue
      if (subgraph !== undefined) for (const key of ends) inSubgraph.add(key)
      if (isOver || start > asOf) continue
      findings.push(...claimFindings(claim, asOf, threshold))
      if (isSingleValued(claim)) singleValued.push(claim)
    }
  }
  const entities: Array<Outline> = []
  for (const ids of yield* idPages(project, latest)) {
    for (const { value } of yield* findEntities({ project, knownAt }, { ids })) {
      const isGone = value.merged_into !== null || (value.invalid_at !== null && value.invalid_at <= asOf)
      if (!isGone && (subgraph === undefined || inSubgraph.has(value.key))) entities.push(outlineOf(value))
    }
  }
  // An older claim keeps an entity from being an orphan all the same.
  const unlinked = latest === undefined ? [] : entities.filter(({ key }) => !linked.has(key))
  for (const { key } of unlinked)
    if ((yield* claimsAround(moment, [key], {}, { order: "latest", limit: 1 })).length > 0) linked.add(key)
  return [
    ...findings,
    ...conflictFindings(singleValued),
    ...entityFindings(entities, linked),
    ...(indexes ? yield* indexFindings(project) : []),
  ].sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"))
})

export const countsByReport = (findings: ReadonlyArray<Finding>): Counts =>
  Object.fromEntries(keysOf(reports).map((report) => [report, findings.filter(({ kind }) => kind === report).length]))

/** Those of the keys that cannot be read back. */
export const missingClaims = (project: string, keys: ReadonlyArray<string>): Query<ReadonlyArray<string>> =>
  Effect.map(findClaims({ project }, { keys }), (found) => {
    const stored = new Set(found.map(({ value }) => value.claim_key))
    return keys.filter((key) => !stored.has(key))
  })

export const verificationOf = (
  before: Counts,
  after: Counts,
  missing_claim_keys: ReadonlyArray<string>,
): Verification => {
  const hasRisen = Object.entries(after).some(([report, count]) => count > (before[report] ?? 0))
  const hasFindings = Object.values(after).some((count) => count > 0)
  return {
    status: hasRisen || missing_claim_keys.length > 0 ? "degraded" : hasFindings ? "watch" : "ok",
    missing_claim_keys,
    quality_before: before,
    quality_after: after,
  }
}
