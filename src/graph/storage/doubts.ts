// Inbox items that ask whether a fact is still true. Rejecting one answers no.
import * as Effect from "effect/Effect"
import { type Claim, textIn, tripleOf } from "../rules/model.ts"
import { predicates } from "../rules/ontology.ts"
import * as Plans from "./committing.ts"
import * as Inbox from "./inbox.ts"
import { presentIn } from "./reading.ts"
import { claimsAround, findClaims, valuesOf } from "./revisions.ts"

export const DOUBT = "stale_fact"

/** The source that ties an item to one observation of a claim. */
export const doubtReference = (claimKey: string, observedAt: string): string => `fact:${claimKey}@${observedAt}`

const claimKeysIn = ({ kind, source_refs }: Inbox.Item) =>
  kind === DOUBT ? source_refs.flatMap((ref) => /^fact:(.+)@[^@]+$/.exec(ref)?.[1] ?? []) : []

/** A placed claim's ends only say where its words apply. */
const meaningOf = (claim: Claim): string =>
  JSON.stringify([tripleOf(claim), predicates[claim.predicate].placed && [claim.description, claim.code_scope]])

/** A fact is all the claims that state it, from whichever source, and the rest of the record that made it. */
const isPartOf = (fact: Claim, other: Claim) => {
  const record = textIn(fact.properties, "record_id")
  return meaningOf(fact) === meaningOf(other) || (record !== undefined && record === other.properties.record_id)
}

/** Rejects any item, and ends the fact that it asks about, if it does. It is a transaction's body. */
export const reject = Effect.fnUntraced(function* (project: string, id: string, settlement: Inbox.Settlement) {
  const item = yield* Inbox.get(project, id)
  const facts = valuesOf(yield* findClaims({ project }, { keys: Inbox.isOpen(item) ? claimKeysIn(item) : [] }))
  const ends = facts.flatMap(({ subject_key, predicate, object_key }) =>
    predicates[predicate].about === "object" ? [subject_key, object_key] : subject_key,
  )
  const operations = valuesOf(yield* claimsAround(yield* presentIn(project), ends))
    .filter((other) => facts.some((fact) => isPartOf(fact, other)))
    .map(({ claim_key }) => ({ op: "retract_claim", claim_key, reason: settlement.reason }))
  if (operations.length === 0) return yield* Inbox.settle(project, id, "rejected", settlement)
  const plan = yield* Plans.applyOrRefuse(project, { operations }, settlement.by)
  return yield* Inbox.settle(project, id, "rejected", { ...settlement, plan: plan.plan_id, mutation: undefined })
})
