// A topic as callers see it.

import * as Arr from "effect/Array"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { clipped, StringOrNull, Strings, unique } from "../../platform/mod.ts"
import { staleness } from "../rules/dates.ts"
import {
  Claim,
  displayName,
  type Entity,
  endsOf,
  factOf,
  firstLine,
  Labels,
  Properties,
  sourceRefsOf,
  TruthName,
  TypeName,
  textIn,
  topicOf,
} from "../rules/model.ts"
import { predicates, truthClasses, typeOf } from "../rules/ontology.ts"
import { isRule, isWaiting } from "../rules/standing.ts"
import { views } from "../rules/views.ts"
import { prescriptionOf } from "../standing/rivals.ts"
import { Breakdown, verificationsIn } from "./ranking.ts"
import { type Scope, scopeOf, termsOfScope } from "./scope.ts"
import { wordingOf } from "./statements.ts"
import type { Topic } from "./topics.ts"

const NAMING = ["claim_key", "subject_key", "predicate", "object_key"] as const

export const Relation = Schema.Struct({
  ...Struct.pick(Claim.fields, ...NAMING),
  fact: Schema.String,
  truth: TruthName,
  evidence_strength: Schema.String,
  confidence: Schema.Number,
  environment: StringOrNull,
  valid_at: Schema.String,
  source_refs: Strings,
})
export type Relation = typeof Relation.Type

export const relationOf = (claim: Claim): Relation => ({
  ...Struct.pick(claim, ...NAMING),
  fact: factOf(claim),
  truth: claim.truth,
  evidence_strength: truthClasses[claim.truth].strength,
  confidence: claim.confidence,
  environment: claim.environment,
  valid_at: claim.valid_at,
  source_refs: sourceRefsOf(claim),
})

const Fix = Schema.Struct({
  entity_key: Schema.String,
  summary: Schema.String,
  /** `disputed`: it was recorded as the fix, but has failed more often than it worked. */
  outcome: Schema.Literal("resolved", "disputed", "failed"),
  worked: Schema.Number,
  failed: Schema.Number,
  root_cause: Schema.optional(Schema.String),
  steps: Schema.optional(Strings),
})
type Fix = typeof Fix.Type

export const Item = Schema.Struct({
  entity_key: Schema.String,
  entity_type: TypeName,
  score: Schema.Number,
  summary: Schema.String,
  /** What more is known than the summary says. */
  description: Schema.optional(Schema.String),
  /** `active`, `stale`, a lifecycle state, or `unreviewed`: an agent wrote it, and no person has accepted it. */
  status: Schema.String,
  truth: TruthName,
  ...Struct.pick(Claim.fields, ...NAMING),
  occurred_at: Schema.String,
  scope: Labels,
  /** Every scope of a rule or decision that was given for more than one. */
  scopes: Schema.optional(Schema.Array(Labels)),
  source_refs: Strings,
  relation_count: Schema.Number,
  relation_predicates: Strings,
  related_keys: Strings,
  fixes: Schema.optional(Schema.Array(Fix)),
  via: Schema.optional(Schema.String),
  cautions: Schema.optional(Strings),
  /** The rules that seem to contradict this one. One that `prevails` is the newer, or the only one that is accepted. */
  contradictions: Schema.optional(
    Schema.Array(Schema.Struct({ entity_key: Schema.String, summary: Schema.String, prevails: Schema.Boolean })),
  ),
  relations: Schema.optional(Schema.Array(Relation)),
  properties: Schema.optional(Properties),
  breakdown: Schema.optional(Breakdown),
})
export type Item = typeof Item.Type

/** Where an item applies, as `--scope` spells it. One that holds everywhere has no term. */
export const placesOf = ({ scope, scopes }: Item): ReadonlyArray<string> => {
  if (!scopes) return termsOfScope(scope)
  const each = scopes.map((one) => termsOfScope(one).join(","))
  return each.includes("") ? [] : [each.toSorted().join(" or ")]
}

export const rounded = (value: number): number => Math.round(value * 10_000) / 10_000

const LONGEST_SUMMARY = 240
const LONGEST_COMPACT_TEXT = 600
const MOST_LISTED = 12
const MOST_CONTRADICTIONS = 3

/** Of one fix's claims, the first that it resolved the bug, and each record that says what that does not. */
const accountsOf = (links: ReadonlyArray<Claim>): ReadonlyArray<Claim> => {
  const main = links.find(({ predicate }) => predicate === "RESOLVED") ?? links[0]
  const saysMore = ({ description, properties }: Claim) =>
    properties.record_id && (description?.includes("\n") || properties.root_cause || properties.fix_steps)
  return main ? Arr.dedupeWith([main, ...links.filter(saysMore)], (a, b) => wordingOf(a) === wordingOf(b)) : []
}

const fixesOf = ({ claims, entities }: Topic, most: number): ReadonlyArray<Fix> => {
  const links = claims.filter(({ predicate }) => predicate === "RESOLVED" || predicate === "ATTEMPTED_FIX_FAILED")
  const fixes = unique(links.map(({ subject_key }) => subject_key)).flatMap((key): ReadonlyArray<Fix> => {
    const own = links.filter(({ subject_key }) => subject_key === key)
    const entity = entities.get(key)
    const checks = verificationsIn(claims.filter(({ object_key }) => object_key === key))
    const failed = checks.failed + own.filter(({ predicate }) => predicate !== "RESOLVED").length
    return accountsOf(own).map((link) => {
      const properties = { ...entity?.properties, ...link.properties }
      const steps = [properties.fix_steps].flat().filter((step) => typeof step === "string")
      const root_cause = textIn(properties, "root_cause")
      return {
        entity_key: key,
        summary: clipped(link.description ?? (entity && displayName(entity)) ?? entity?.description ?? key, most),
        outcome: link.predicate !== "RESOLVED" ? "failed" : failed > checks.worked ? "disputed" : "resolved",
        worked: checks.worked,
        failed,
        ...(root_cause && { root_cause: clipped(root_cause, most) }),
        ...(steps.length > 0 && { steps: steps.map((step) => clipped(step, most)) }),
      }
    })
  })
  const merit = ({ outcome, worked, failed }: Fix) => (outcome === "failed" ? Number.MIN_SAFE_INTEGER : worked - failed)
  return fixes.toSorted((a, b) => merit(b) - merit(a))
}

/** The claim that states what a topic is and where it applies. Those that point elsewhere say less. */
const statementOf = ({ lead, claims }: Topic): Claim => {
  const placing = claims.filter(({ predicate }) => predicates[predicate].placed)
  return placing.find(({ predicate }) => predicate !== "AFFECTS" && predicate !== "MENTIONS") ?? placing[0] ?? lead
}

const scopesOf = ({ claims }: Topic): ReadonlyArray<Scope> =>
  Arr.dedupeWith(
    claims.filter((claim) => isRule(claim) || claim.predicate === "DECIDED").map(scopeOf),
    (a, b) => termsOfScope(a).join() === termsOfScope(b).join(),
  )

/** A description need not name the other end, which is often the answer. */
const linkText = (claim: Claim): string => {
  const { description, subject_key, predicate, object_key, environment } = claim
  const end = topicOf(claim) === subject_key ? `${predicate} ${object_key}` : `${subject_key} ${predicate}`
  return description === null
    ? factOf(claim)
    : `${firstLine(description)} (${end}${environment ? ` @${environment}` : ""})`
}

const isAboutLinks = ({ view }: Topic) => view === views.infra_topology || view === views.owners

/** An entity's own words come first; one that has none speaks through its claims. */
const textsOf = (topic: Topic, entity: Entity | undefined): ReadonlyArray<string> => {
  if (isAboutLinks(topic)) return topic.claims.map(linkText)
  if (topic.view === views.raw_graph) return topic.claims.map(factOf)
  const stated = statementOf(topic)
  // A fix states its bug by the symptom alone, which the bug's own record repeats with all that it knows.
  const said = stated.description ?? ""
  const [fullest = stated] = topic.claims
    .filter(({ predicate, description }) => predicate === stated.predicate && description?.split("\n").includes(said))
    .sort((a, b) => factOf(b).length - factOf(a).length)
  const isAnothers =
    topic.isShared && entity?.summary != null && firstLine(entity.summary) !== firstLine(factOf(fullest))
  const own = isAnothers
    ? [fullest.description]
    : [entity && displayName(entity), entity?.summary, fullest.description, entity?.description]
  const texts = own.filter((text) => typeof text === "string")
  return texts.length > 0 ? texts : [factOf(stated)]
}

export interface Depth {
  readonly detail: "compact" | "full"
  readonly relations: "summary" | "full"
}

export const itemOf = (topic: Topic, now: string, depth: Depth = { detail: "compact", relations: "summary" }): Item => {
  const { key, view, lead, claims, breakdown, via } = topic
  const { semantic_similarity: similarity, ...parts } = breakdown
  const entity = topic.entities.get(key)
  const isFull = depth.detail === "full"
  const most = isFull ? Number.POSITIVE_INFINITY : LONGEST_COMPACT_TEXT
  const listed = <A>(values: ReadonlyArray<A>) => unique(values).slice(0, isFull ? undefined : MOST_LISTED)

  const texts = unique(textsOf(topic, entity))
  const value = typeOf(lead.object_key) === "Observation" ? topic.entities.get(lead.object_key)?.summary : undefined
  const summary = clipped(firstLine(texts[0] ?? key), LONGEST_SUMMARY)
  const description = [
    ...texts.filter((text) => !texts.some((other) => other !== text && other.includes(text))),
    value ?? "",
  ]
    .map((text) => (text.startsWith(`${summary}\n`) || text === summary ? text.slice(summary.length) : text).trim())
    .filter(Boolean)
    .join("\n")
  const state = textIn(entity?.properties ?? {}, "lifecycle_state")
  const contradictions = topic.rivals.slice(0, MOST_CONTRADICTIONS).map(({ claim, prevails }) => ({
    entity_key: claim.subject_key,
    summary: clipped(prescriptionOf(claim), LONGEST_SUMMARY),
    prevails,
  }))
  const scopes = scopesOf(topic)
  const isStale = claims.every((claim) => staleness(claim, now) !== undefined)
  return {
    entity_key: key,
    entity_type: typeOf(key),
    score: rounded(topic.score),
    summary,
    ...(description !== "" && { description: clipped(description, most) }),
    status: isWaiting(statementOf(topic)) ? "unreviewed" : isStale ? "stale" : (state ?? "active"),
    truth: lead.truth,
    ...Struct.pick(lead, ...NAMING),
    occurred_at: textIn(lead.properties, "occurred_at") ?? lead.valid_at,
    scope: isAboutLinks(topic) && claims.length > 1 ? {} : scopeOf(statementOf(topic)),
    ...(scopes.length > 1 && { scopes }),
    source_refs: listed(claims.flatMap(sourceRefsOf)),
    relation_count: claims.length,
    relation_predicates: unique(claims.map(({ predicate }) => predicate)),
    related_keys: listed(claims.flatMap(endsOf).filter((end) => end !== key)),
    ...(view === views.prior_bugs && { fixes: listed(fixesOf(topic, most)) }),
    ...(via && { via }),
    ...(contradictions.length > 0 && { contradictions }),
    ...(depth.relations === "full" && { relations: claims.map(relationOf) }),
    ...(isFull && {
      properties: { ...entity?.properties, ...lead.properties },
      breakdown: { semantic_similarity: similarity && rounded(similarity), ...Record.map(parts, rounded) },
    }),
  }
}
