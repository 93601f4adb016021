// Standing claims are rules and decisions: what agents are told without asking.
import { type Claim, textIn } from "./model.ts"
import { type Predicate, typeOf } from "./ontology.ts"

export const STANDING: ReadonlyArray<Predicate> = ["POLICY_APPLIES_TO", "DECIDED", "AFFECTS"]

export const isStanding = ({ predicate }: Claim): boolean => STANDING.includes(predicate)

export const isStandingKey = (key: string): boolean => ["Preference", "Policy", "Decision"].includes(typeOf(key))

export const isRule = ({ predicate }: Claim): boolean => predicate === "POLICY_APPLIES_TO"

export const isHard = (claim: Claim): boolean =>
  isRule(claim) && textIn(claim.properties, "strength")?.toLowerCase() === "hard"

/** An agent wrote it, and no person has accepted it. The mark is in the claim, so that it goes wherever that is copied. */
export const isWaiting = (claim: Claim): boolean => claim.properties.unreviewed === true && isStanding(claim)

export const withWaiting = (claim: Claim, waits: boolean): Claim => {
  const { unreviewed: _, ...properties } = claim.properties
  return { ...claim, properties: waits ? { ...properties, unreviewed: true } : properties }
}
