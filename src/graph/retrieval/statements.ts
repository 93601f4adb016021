// Several records can be about one entity, each in words of its own. None may be shown under another's.
import { type Claim, topicOf } from "../rules/model.ts"
import { isHard, isStanding, isWaiting } from "../rules/standing.ts"

/** All that a record's claim says in words. */
export const wordingOf = ({ description, properties }: Pick<Claim, "description" | "properties">): string =>
  JSON.stringify([description, properties.root_cause, properties.fix_steps])

/** It holds a record's own words about the entity. A fix only names its bug, and AFFECTS repeats a summary. */
const isRecordsOwn = ({ predicate, properties: { record_type } }: Claim) =>
  record_type !== undefined && record_type !== "fix" && record_type !== "verification" && predicate !== "AFFECTS"

/** What tells the statements about one entity apart. A claim that has none belongs to each of them. */
const statementIn = (claim: Claim): string | undefined => {
  const force = `${isWaiting(claim)} ${isHard(claim)}`
  if (isRecordsOwn(claim)) return `${force} ${wordingOf(claim)}`
  return isStanding(claim) && claim.predicate !== "AFFECTS" ? force : undefined
}

interface Gathered<Hit> {
  readonly key: string
  readonly hits: readonly [Hit, ...Array<Hit>]
  readonly claims: ReadonlyArray<Claim>
}

/** One answer for each statement that was hit. `isShared` says that the entity's own text may be another's. */
export const byStatement = <Hit extends { readonly claim: Claim }, Group extends Gathered<Hit>>(
  group: Group & Gathered<Hit>,
): ReadonlyArray<Group & { readonly isShared: boolean }> => {
  const own = (claim: Claim) => (topicOf(claim) === group.key ? statementIn(claim) : undefined)
  const stated = new Set(group.claims.flatMap((claim) => own(claim) ?? []))
  if (stated.size < 2) return [{ ...group, isShared: false }]
  const hit = new Set(group.hits.flatMap(({ claim }) => own(claim) ?? []))
  return [...(hit.size > 0 ? hit : stated)].flatMap((statement) => {
    const belongs = (claim: Claim) => (own(claim) ?? statement) === statement
    const [first, ...more] = group.hits.filter(({ claim }) => belongs(claim))
    return first ? { ...group, hits: [first, ...more], claims: group.claims.filter(belongs), isShared: true } : []
  })
}
