import * as Effect from "effect/Effect"
import type { Query } from "../../store/mod.ts"
import { staleness } from "../rules/dates.ts"
import { authorities, isNameIn, predicates } from "../rules/ontology.ts"
import { findClaims, type Moment, valuesOf } from "../storage/revisions.ts"
import { verificationsIn } from "./ranking.ts"
import type { Topic } from "./topics.ts"

/** Reasons to check an answer before relying on it. */
export const cautionsOf = (moment: Moment, { lead, claims }: Topic): Query<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    const { subject_key, predicate, object_key, environment, evidence } = lead
    const alike = predicates[predicate].singleValued
      ? valuesOf(yield* findClaims(moment, { subjects: [subject_key], predicates: [predicate] }))
      : []
    const rivals = alike.filter((other) => other.environment === environment && other.object_key !== object_key)
    const isBacked = evidence.some(({ source_ref, authority = "" }) =>
      isNameIn(authorities, authority) ? authorities[authority] === "strong" : !source_ref.startsWith("record:"),
    )
    const { worked, failed } = verificationsIn(claims)
    return [
      staleness(lead, moment.asOf),
      ...rivals.map((rival) => `another claim says ${subject_key} ${predicate} ${rival.object_key}`),
      lead.truth === "agent_claim" && !isBacked && worked === 0 && "an agent's claim, with no evidence",
      lead.confidence < 0.5 && `stated with confidence ${lead.confidence}`,
      failed > 0 && `${failed} of ${worked + failed} verifications failed`,
    ].filter((caution) => typeof caution === "string")
  })
