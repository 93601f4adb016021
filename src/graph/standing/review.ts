// An agent's rules wait for a person, and the accepted ones are out of its reach. Each function is a transaction's body.
import * as Effect from "effect/Effect"
import { CallerIsAgent, requirePerson } from "../../contract/mod.ts"
import { same, unique } from "../../platform/mod.ts"
import { isOver } from "../rules/dates.ts"
import type { Claim, Entity } from "../rules/model.ts"
import { isStanding, isStandingKey, isWaiting, STANDING, withWaiting } from "../rules/standing.ts"
import { beginChange } from "../storage/heads.ts"
import { recordChanges } from "../storage/recording.ts"
import { findClaims, valuesOf } from "../storage/revisions.ts"

interface Written {
  readonly entities: ReadonlyArray<Entity>
  readonly claims: ReadonlyArray<Claim>
}

const isAccepted = (claim: Claim, now: string) => isStanding(claim) && !isWaiting(claim) && !isOver(claim, now)

/** What differs is only who said it, and when. */
const restates = (claim: Claim, held: Claim): boolean => {
  const { observed_at, created_by, source_system, mutation_id } = held
  const restated = { ...withWaiting(claim, false), observed_at, created_by, source_system, mutation_id }
  return same(withWaiting(held, false), restated)
}

/** A claim as an agent may write it: a rule or decision is marked as waiting for a person. */
export const asWrittenByAgent = (claim: Claim, now: string): Claim =>
  isStanding(claim) && !isOver(claim, now) ? withWaiting(claim, true) : claim

/** What becomes of the caller's write. A person's stays as it is. Also names the accepted rules that it changes. */
export const review = Effect.fnUntraced(function* (project: string, now: string, { entities, claims }: Written) {
  const keys = entities.map(({ key }) => key).filter(isStandingKey)
  const standing = claims.filter(isStanding).map(({ claim_key }) => claim_key)
  if (keys.length + standing.length === 0 || !(yield* CallerIsAgent)) return { claims, changesAccepted: [] }
  const replaced = valuesOf(yield* findClaims({ project }, { keys: standing }))
  const held = new Map(replaced.map((claim) => [claim.claim_key, claim]))
  const news = claims.filter((claim) => {
    const known = held.get(claim.claim_key)
    return known === undefined || !restates(claim, known)
  })
  const touched = [
    ...news.flatMap(({ claim_key }) => held.get(claim_key) ?? []),
    ...valuesOf(yield* findClaims({ project }, { subjects: keys, predicates: STANDING })),
  ]
  return { claims: news.map((claim) => asWrittenByAgent(claim, now)), changesAccepted: acceptedAmong(touched, now) }
})

/** The accepted rules and decisions that these claims state. */
export const acceptedAmong = (claims: ReadonlyArray<Claim>, now: string): ReadonlyArray<string> =>
  unique(claims.filter((claim) => isAccepted(claim, now)).map(({ subject_key }) => subject_key))

/** Turns away an agent that would change any of these. */
export const guardAccepted = ([first, ...more]: ReadonlyArray<string>) =>
  first === undefined
    ? Effect.void
    : requirePerson(`changing or ending the accepted ${first}${more.length > 0 ? ` and ${more.length} more` : ""}`)

/** Lets waiting claims into briefings. */
export const accept = Effect.fnUntraced(function* (project: string, claimKeys: ReadonlyArray<string>, by: string) {
  const { head, now, mutation_id } = yield* beginChange(project)
  const waiting = yield* findClaims({ project }, { keys: claimKeys })
  const claims = valuesOf(waiting).map((claim) => ({
    ...withWaiting(claim, false),
    created_by: { ...claim.created_by, accepted_by: by },
    // A person has just said that it holds.
    observed_at: now,
    mutation_id,
  }))
  yield* recordChanges(project, head, now, { entities: [], claims, replacing: waiting.map(({ id }) => id) })
})
