import * as Schema from "effect/Schema"
import { DAY_MS, NumberOrNull } from "../../platform/mod.ts"
import { type Claim, textIn } from "../rules/model.ts"
import { truthClasses } from "../rules/ontology.ts"

/** The parts of a score, each from 0 to 1. */
export const Breakdown = Schema.Struct({
  semantic_similarity: NumberOrNull,
  strength: Schema.Number,
  scope_overlap: Schema.Number,
  recency: Schema.Number,
  corroboration: Schema.Number,
})
export type Breakdown = typeof Breakdown.Type

const WEIGHTS = { strength: 1.2, scope_overlap: 1.1, recency: 1, corroboration: 0.8 } as const
const HALF_LIFE_MS = 30 * DAY_MS
/** How far everything but relevance can move a score. */
const STANDING_SHARE = 0.2

const outcomeOf = ({ properties }: Claim): string =>
  textIn(properties, "outcome") ?? textIn(properties, "verification_status") ?? "worked"

export const isFailure = (outcome: string | undefined): boolean => outcome === "failed" || outcome === "didnt_work"

export const verificationsIn = (claims: ReadonlyArray<Claim>): { readonly worked: number; readonly failed: number } => {
  const outcomes = claims.filter(({ predicate }) => predicate === "VERIFIED").map(outcomeOf)
  return { worked: outcomes.filter((each) => each === "worked").length, failed: outcomes.filter(isFailure).length }
}

export const breakdownOf = (
  lead: Claim,
  claims: ReadonlyArray<Claim>,
  { relevance, overlap, now }: { readonly relevance: number | null; readonly overlap: number; readonly now: string },
): Breakdown => {
  const { worked, failed } = verificationsIn(claims)
  const alike = claims.filter(
    ({ subject_key, predicate, object_key }) =>
      subject_key === lead.subject_key && predicate === lead.predicate && object_key === lead.object_key,
  )
  const sources = new Set(alike.map(({ evidence, claim_key }) => evidence[0]?.source_ref ?? claim_key))
  const support = Math.max(1, lead.predicate === "VERIFIED" ? 0 : sources.size) + worked
  return {
    semantic_similarity: relevance,
    strength: truthClasses[lead.truth].score * lead.confidence,
    scope_overlap: overlap,
    recency: 0.5 ** (Math.max(0, Date.parse(now) - Date.parse(lead.valid_at)) / HALF_LIFE_MS),
    corroboration: support / (support + 1 + 2 * failed),
  }
}

/** Relevance leads: the other factors only order what matches about equally well. With no query they are the score. */
export const scoreOf = (parts: Breakdown): number => {
  const standing =
    (WEIGHTS.strength * parts.strength +
      WEIGHTS.scope_overlap * parts.scope_overlap +
      WEIGHTS.recency * parts.recency +
      WEIGHTS.corroboration * parts.corroboration) /
    (WEIGHTS.strength + WEIGHTS.scope_overlap + WEIGHTS.recency + WEIGHTS.corroboration)
  const relevance = parts.semantic_similarity
  return relevance === null ? standing : relevance * (1 - STANDING_SHARE + STANDING_SHARE * standing)
}

/** Two independent signs of relevance as one: either is enough, and both are more. */
export const fused = (lexical: number, semantic: number): number => 1 - (1 - lexical) * (1 - semantic)

export const confidenceOf = (relevance: number): "high" | "medium" | "low" =>
  relevance >= 0.5 ? "high" : relevance >= 0.2 ? "medium" : "low"

export const coverageOf = (found: number, limit: number): string =>
  found >= limit ? "complete" : found >= limit / 2 ? "partial" : found > 0 ? "sparse" : "empty"
