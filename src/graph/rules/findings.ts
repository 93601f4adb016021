// What is wrong with memory. These rules only read.
import * as Schema from "effect/Schema"
import { command } from "../../contract/mod.ts"
import { groupBy, Strings, unique } from "../../platform/mod.ts"
import { staleness } from "./dates.ts"
import { claimKeyIn, digest } from "./keys.ts"
import { type Claim, displayName, type Entity, endsOf, sourceRefsOf, tripleOf } from "./model.ts"
import { allows, predicates, truthClasses, typeOf } from "./ontology.ts"

export const reports = {
  "duplicate-candidates": "find entities of one type that share a name",
  "stale-facts": "find live claims that are past their end or their freshness window",
  "conflicting-claims": "find services and repositories with more than one live owner",
  "orphan-entities": "find entities that have no live claim",
  "low-confidence": "find claims that are unsure or lack the evidence they need",
  "projection-drift": "find illegal claims, and indexes that disagree with the claims",
  "entity-label-drift": "find entities whose stored type contradicts their key",
} as const
export type Report = keyof typeof reports

export const Finding = Schema.Struct({
  /** The same problem keeps the same id. */
  id: Schema.String,
  kind: Schema.String,
  severity: Schema.Literal("error", "warning"),
  message: Schema.String,
  entity_keys: Strings,
  claim_keys: Strings,
  source_refs: Strings,
  suggested_action: Schema.String,
})
export type Finding = typeof Finding.Type

export const finding = (
  kind: Report,
  severity: Finding["severity"],
  about: { readonly entities?: ReadonlyArray<string>; readonly claims?: ReadonlyArray<Claim> },
  message: string,
  suggested_action: string,
): Finding => {
  const { claims = [], entities = claims.flatMap(endsOf) } = about
  const [entity_keys, claim_keys] = [[...new Set(entities)].sort(), claims.map(({ claim_key }) => claim_key).sort()]
  return {
    id: `quality:${digest([kind, ...(claims.length > 0 ? claim_keys.map((key) => claimKeyIn("", key)) : entity_keys)].join(" "))}`,
    kind,
    severity,
    message,
    entity_keys,
    claim_keys,
    source_refs: unique(claims.flatMap(sourceRefsOf)),
    suggested_action,
  }
}

export const healthOf = (findings: ReadonlyArray<Finding>): "ok" | "watch" | "degraded" =>
  findings.some(({ severity }) => severity === "error") ? "degraded" : findings.length > 0 ? "watch" : "ok"

const retraction = (key: string, why: string) => command`graph retract ${key} -m ${why}`

/** The findings that one live claim gives by itself. */
export const claimFindings = (claim: Claim, now: string, threshold: number): ReadonlyArray<Finding> => {
  const of = (kind: Report, severity: Finding["severity"], problem: string, why: string) =>
    finding(kind, severity, { claims: [claim] }, `${tripleOf(claim)}: ${problem}`, retraction(claim.claim_key, why))
  const stale = staleness(claim, now)
  const lacksEvidence = truthClasses[claim.truth].needsEvidence && claim.evidence.length === 0
  return [
    stale !== undefined && of("stale-facts", "warning", stale, "no longer true"),
    lacksEvidence
      ? of("low-confidence", "error", `${claim.truth} with no evidence`, "no evidence")
      : claim.confidence < threshold &&
        of("low-confidence", "warning", `confidence ${claim.confidence}`, "not confirmed"),
    !allows(claim.predicate, claim.subject_key, claim.object_key) &&
      of("projection-drift", "error", "the predicate does not link these types", "illegal endpoints"),
  ].filter((each) => each !== false)
}

export const isSingleValued = ({ predicate }: Claim): boolean => predicates[predicate].singleValued === true

export const conflictFindings = (singleValued: ReadonlyArray<Claim>): ReadonlyArray<Finding> =>
  [
    ...groupBy(singleValued, (claim) => `${claim.subject_key} ${claim.predicate} ${claim.environment}`).values(),
  ].flatMap((claims) => {
    const objects = unique(claims.map(({ object_key }) => object_key))
    const [oldest] = claims.toSorted((a, b) => Date.parse(a.valid_at) - Date.parse(b.valid_at))
    if (objects.length < 2 || !oldest) return []
    const isTied = claims.some((a) => claims.some((b) => a.object_key !== b.object_key && a.valid_at === b.valid_at))
    const message = `${oldest.subject_key} is ${oldest.predicate} ${objects.join(" and ")}`
    return finding(
      "conflicting-claims",
      isTied ? "error" : "warning",
      { claims },
      message,
      retraction(oldest.claim_key, "another owner"),
    )
  })

/** What the entity reports need to know of an entity. */
export interface Outline extends Pick<Entity, "key" | "type"> {
  readonly name: string | undefined
}

export const outlineOf = (entity: Entity): Outline => ({
  key: entity.key,
  type: entity.type,
  name: displayName(entity),
})

export const entityFindings = (
  entities: ReadonlyArray<Outline>,
  linked: ReadonlySet<string>,
): ReadonlyArray<Finding> => [
  ...[...groupBy(entities, ({ type, name }) => name && `${type} ${name.toLowerCase().replace(/[\s_]+/g, "")}`)]
    .filter(([name, alike]) => name && alike.length > 1)
    .map(([, alike]) => {
      const keys = alike.map(({ key }) => key)
      const message = `${keys.slice(0, 5).join(", ")} are all named "${alike[0]?.name}"`
      return finding(
        "duplicate-candidates",
        "warning",
        { entities: keys },
        message,
        command`graph mutation-template --kind merge`,
      )
    }),
  ...entities
    .filter(({ key }) => !linked.has(key))
    .map(({ key }) =>
      finding("orphan-entities", "warning", { entities: [key] }, `${key} has no live claim`, retraction(key, "unused")),
    ),
  ...entities
    .filter(({ key, type }) => type !== typeOf(key))
    .map(({ key, type }) =>
      finding(
        "entity-label-drift",
        "error",
        { entities: [key] },
        `${key} is stored as a ${type}`,
        command`graph repair --all --yes`,
      ),
    ),
]
