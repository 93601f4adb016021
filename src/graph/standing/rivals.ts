// Rules that contradict each other in one scope: which prevails, and so comes first.
import * as Effect from "effect/Effect"
import { groupBy } from "../../platform/mod.ts"
import { enclosingPaths, scopeOf } from "../retrieval/scope.ts"
import { type Claim, factOf, firstLine, isRetired, pathOf, textIn } from "../rules/model.ts"
import { contradict, stanceOf } from "../rules/stances.ts"
import { isRule, isWaiting } from "../rules/standing.ts"
import { findClaims, loadEntities, type Moment, valuesOf } from "../storage/revisions.ts"

export interface Rival {
  readonly claim: Claim
  /** It is the newer, or the only one of the two that is accepted. */
  readonly prevails: boolean
}

export const prescriptionOf = (claim: Claim): string =>
  firstLine(textIn(claim.properties, "prescription") ?? factOf(claim))

/** A rule for a narrower scope is an exception, and no contradiction. */
const placeOf = (claim: Claim): string => {
  const { path, service, language, framework, environment, repo } = scopeOf(claim)
  return JSON.stringify([path, service, language, framework, environment, repo]).toLowerCase()
}

/** A record that is repeated says anew that it holds. */
const statedAt = (claim: Claim): string => (claim.properties.record_id ? claim.observed_at : claim.valid_at)

/** For each of the rules, by claim key, those among the candidates that contradict it. */
export const rivalsOf = Effect.fnUntraced(function* (
  moment: Moment,
  rules: ReadonlyArray<Claim>,
  candidates: ReadonlyArray<Claim>,
) {
  const read = (claim: Claim) => ({ claim, stance: stanceOf(prescriptionOf(claim)) })
  const distinct = new Map(
    candidates.filter(isRule).map((claim) => [`${claim.subject_key} ${isWaiting(claim)} ${placeOf(claim)}`, claim]),
  )
  if (distinct.size < 2) return new Map<string, ReadonlyArray<Rival>>()
  const others = groupBy([...distinct.values()].map(read), ({ claim }) => placeOf(claim))
  const pairs = rules
    .map(read)
    .flatMap(({ claim, stance }) =>
      (others.get(placeOf(claim)) ?? [])
        .filter((other) => other.claim.subject_key !== claim.subject_key && contradict(stance, other.stance))
        .map((other) => [claim, other.claim] as const),
    )
  const involved = pairs.flat()
  const revisions = yield* findClaims(moment, { keys: involved.map(({ claim_key }) => claim_key) })
  const order = new Map(revisions.map(({ id, value }) => [value.claim_key, id]))
  const entities = yield* loadEntities(
    moment,
    involved.map(({ subject_key }) => subject_key),
  )
  const prevails = (rival: Claim, own: Claim): boolean => {
    if (isWaiting(rival) !== isWaiting(own)) return isWaiting(own)
    const [theirs, mine] = [statedAt(rival), statedAt(own)]
    // A date that is still to come is from a wrong clock.
    return theirs === mine || theirs > moment.asOf || mine > moment.asOf
      ? (order.get(rival.claim_key) ?? 0) > (order.get(own.claim_key) ?? 0)
      : theirs > mine
  }
  const live = pairs.filter(([, rival]) => !isRetired(entities.get(rival.subject_key)?.value))
  return new Map<string, ReadonlyArray<Rival>>(
    Array.from(
      groupBy(live, ([own]) => own.claim_key),
      ([key, some]) => [key, some.map(([own, claim]) => ({ claim, prevails: prevails(claim, own) }))],
    ),
  )
})

/** How many of a place's newest rules are compared with one that a search or a record brings up. */
const NEWEST_COMPARED = 300

/** The same, with the candidates taken from memory. */
export const rivalsInMemory = Effect.fnUntraced(function* (moment: Moment, rules: ReadonlyArray<Claim>) {
  const page = { order: "newest", limit: NEWEST_COMPARED } as const
  const paths = rules.flatMap((rule) => pathOf(rule) ?? []).flatMap(enclosingPaths)
  const found = [
    ...(yield* findClaims(moment, { isStandingRule: true }, page)),
    ...(yield* findClaims(moment, { paths, predicates: ["POLICY_APPLIES_TO"] }, page)),
  ]
  return yield* rivalsOf(moment, rules, [...valuesOf(found), ...rules])
})

interface Ranked {
  readonly key: string
  readonly score: number
  readonly rivals: ReadonlyArray<Rival>
}

/** Moves each rule that prevails to just before the first that it contradicts, with that one's score. */
export const prevailingFirst = <A extends Ranked>(ranked: ReadonlyArray<A>): ReadonlyArray<A> => {
  const left = new Set(ranked)
  const place = (each: A, score: number): ReadonlyArray<A> => {
    if (!left.delete(each)) return []
    const winners = each.rivals.flatMap(({ claim, prevails }) =>
      prevails ? ranked.filter(({ key }) => key === claim.subject_key) : [],
    )
    return [...winners.flatMap((winner) => place(winner, score)), { ...each, score }]
  }
  return ranked.flatMap((each) => place(each, each.score))
}
