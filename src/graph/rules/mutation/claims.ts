// How a batch states and ends claims.

import { DAY_MS, same, unique } from "../../../platform/mod.ts"
import { endOf, isOver, startOf } from "../dates.ts"
import { claimKey } from "../keys.ts"
import type { Claim } from "../model.ts"
import { predicates, truthClasses } from "../ontology.ts"
import { isRule } from "../standing.ts"
import { type Memory, report } from "./memory.ts"
import type { ClaimDraft, Ending, Relation, Step } from "./steps.ts"

const NEVER = "9999"

/** Whether the claim ends the other values of its relation. */
export const displaces = ({ predicate, truth }: ClaimDraft | Claim): boolean =>
  predicates[predicate].singleValued === true && truthClasses[truth].strength === "deterministic"

export const endClaim = (memory: Memory, claim: Claim, { at = memory.now, reason, successor }: Ending): void => {
  const { now, mutation_id, claims, ended } = memory
  if ((endOf(claim, now) ?? NEVER) <= at) return
  const ending = { invalid_at: at, expired_at: now, superseded_by_object: successor ?? null }
  claims.put({ ...claim, ...ending, supersession_reason: reason, mutation_id })
  ended.add(claim.claim_key)
}

const claimsAlike = (memory: Memory, { subject_key, predicate }: Relation) =>
  memory.claims
    .touching(subject_key)
    .filter((claim) => claim.subject_key === subject_key && claim.predicate === predicate)

/** Of a single-valued relation's sure values, each holds until the next begins, whatever order they were written in. */
export const displaceRivals = (memory: Memory, claim: Claim): void => {
  const { now, claims } = memory
  const rivals = claimsAlike(memory, claim).filter(
    (other) => other.environment === claim.environment && other.object_key !== claim.object_key,
  )
  const supersededBy = (winner: Claim) => ({
    at: startOf(winner, now),
    reason: "singleton_predicate",
    successor: winner.object_key,
  })
  for (const rival of rivals) {
    if (startOf(rival, now) <= startOf(claim, now)) endClaim(memory, rival, supersededBy(claim))
    else if (displaces(rival)) endClaim(memory, claims.get(claim.claim_key) ?? claim, supersededBy(rival))
  }
}

export const writeClaim = (memory: Memory, { source, valid_at, observed_at, ...stated }: ClaimDraft): Claim => {
  const { project, now, mutation_id, claims, asserted, ended } = memory
  const claim_key = claimKey(project, stated, source)
  const known = claims.get(claim_key)
  const holding = known && !isOver(known, now) ? known : undefined
  const claim: Claim = {
    claim_key,
    ...stated,
    description: stated.description ?? holding?.description ?? null,
    valid_at: valid_at ?? (holding ? startOf(holding, now) : now),
    invalid_at: holding?.invalid_at ?? null,
    observed_at: observed_at ?? now,
    created_at: known?.created_at ?? now,
    expired_at: holding?.expired_at ?? null,
    superseded_by_object: holding?.superseded_by_object ?? null,
    supersession_reason: holding?.supersession_reason ?? null,
    mutation_id,
  }
  asserted.add(claim_key)
  ended.delete(claim_key)
  // A replay on the same day is no news, and a later one renews the claim's freshness. A time that is given for a rule
  // always counts, since it decides which of two rules is the newer.
  const leeway = observed_at !== undefined && isRule(claim) ? 1 : DAY_MS
  const isRecent = known && Math.abs(Date.parse(claim.observed_at) - Date.parse(known.observed_at)) < leeway
  if (isRecent && same(known, { ...claim, observed_at: known.observed_at, mutation_id: known.mutation_id }))
    return known
  // True again after a gap: the earlier period stays, for reads of that time.
  if (known?.invalid_at && known.valid_at < known.invalid_at && known.invalid_at <= claim.valid_at) {
    const earlier = `${claim_key}~${Date.parse(known.valid_at)}`
    claims.put({ ...known, claim_key: earlier, mutation_id })
  }
  claims.put(claim)
  return claim
}

export const endRelation = (memory: Memory, step: Step, relation: Relation, ending: Ending): void => {
  const everywhere = claimsAlike(memory, relation).filter(({ object_key }) => object_key === relation.object_key)
  const here = everywhere.filter(({ environment }) => environment === relation.environment)
  for (const claim of here) endClaim(memory, claim, ending)
  if (here.length > 0) return
  const elsewhere = unique(everywhere.map(({ environment }) => environment ?? "none"))
  const words = `${relation.subject_key} ${relation.predicate} ${relation.object_key}`
  const why = elsewhere.length > 0 ? `is known only with environment ${elsewhere.join(" or ")}` : "is not known"
  report(memory, "warning", step, "nothing_to_end", `${words} ${why}, so nothing ends`)
}
