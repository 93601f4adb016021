// A project's graph as one JSON document, and reading one back.
import * as Schema from "effect/Schema"
import { recordOf, StringOrNull, Strings } from "../../platform/mod.ts"
import { claimKey, claimKeyIn, isEntityKey, KEY_RULE } from "../rules/keys.ts"
import { Claim, Counts, Entity, endsOf, factOf, type Revision, sourceRefsOf } from "../rules/model.ts"
import { instantOf } from "../rules/mutation/fields.ts"
import type { Stamp } from "../rules/mutation/memory.ts"
import { entityTypes, isNameIn, predicates, truthClasses, typeOf } from "../rules/ontology.ts"
import type { Revisions } from "../storage/revisions.ts"

const recording = {
  revision: Schema.Int.pipe(Schema.between(1, 10_000_000)),
  recorded_at: Schema.String,
  replaced_at: StringOrNull,
}
const loosely = <Fields extends Schema.Struct.Fields>(fields: Fields) => Schema.partial(Schema.Struct(fields))

const { subject_key, predicate, object_key, key, ...optional } = { ...Claim.fields, key: Entity.fields.key }

/** Only the triple is required, so that Potpie's snapshots load too. */
const ClaimEntry = Schema.extend(
  Schema.Struct({ subject_key, predicate, object_key }),
  loosely({ ...optional, ...recording, fact: Schema.String, source_ref: Schema.String, source_refs: Strings }),
)
const EntityEntry = Schema.Struct({ ...Entity.fields, ...recording })

/** A project's memory as `graph export` writes it and `graph import` reads it. */
export const Snapshot = Schema.Struct({
  format_version: Schema.Literal("1"),
  pot_id: Schema.optional(Schema.String),
  claims: Schema.Array(ClaimEntry),
  labels: Schema.optional(recordOf(Strings)),
  entities: Schema.optional(Schema.Array(EntityEntry)),
  /** Earlier revisions, for history and reads of the past. */
  replaced_claims: Schema.optional(Schema.Array(ClaimEntry)),
  replaced_entities: Schema.optional(Schema.Array(EntityEntry)),
  subgraph_versions: Schema.optional(Counts),
})
export type Snapshot = typeof Snapshot.Type

export const isCurrent = ({ replaced_at }: { readonly replaced_at: string | null }): boolean => replaced_at === null

export const snapshotOf = (project: string, revisions: Revisions, subgraph_versions: Counts): Snapshot => {
  // V8 takes several times as long over a spread with fields after it.
  const entry = <A extends object>({ id, value, recorded_at, replaced_at }: Revision<A>) =>
    Object.assign({}, value, { revision: id, recorded_at, replaced_at })
  const entities = revisions.entities.map(entry)
  const claims = revisions.claims.map((each) =>
    Object.assign(entry(each), each.value.description === null && { fact: factOf(each.value) }, {
      source_refs: sourceRefsOf(each.value),
      evidence_strength: truthClasses[each.value.truth].strength,
    }),
  )
  return {
    format_version: "1",
    pot_id: project,
    subgraph_versions,
    claims: claims.filter(isCurrent),
    labels: Object.fromEntries(entities.filter(isCurrent).map((entity) => [entity.key, [entity.type]])),
    entities: entities.filter(isCurrent),
    replaced_claims: claims.filter((each) => !isCurrent(each)),
    replaced_entities: entities.filter((each) => !isCurrent(each)),
  }
}

/** Potpie keeps a claim's scope among its properties. */
const scopeAmong = (scope: unknown): Claim["code_scope"] => (Schema.is(Claim.fields.code_scope)(scope) ? scope : {})

/** A snapshot's revisions as they would be in a project, and what is wrong with it. */
export const unpack = (snapshot: Snapshot, { project, now, mutation_id }: Stamp) => {
  const problems: Array<string> = []
  // A revision repeats its times, and so does the rest of its batch.
  const instants = new Map<string, string | undefined>()
  const time = (text: string | null | undefined): string | null => {
    if (!text) return null
    if (!instants.has(text)) {
      instants.set(text, instantOf(text))
      if (!instants.get(text)) problems.push(`"${text.slice(0, 40)}" is not an ISO 8601 time`)
    }
    return instants.get(text) ?? null
  }
  const claimEntries = [...snapshot.claims, ...(snapshot.replaced_claims ?? [])]
  const entityEntries = [...(snapshot.entities ?? []), ...(snapshot.replaced_entities ?? [])]
  let lastId = [...claimEntries, ...entityEntries].reduce((most, { revision = 0 }) => Math.max(most, revision), 0)
  const revisionOf = <A>(entry: Partial<Schema.Struct.Type<typeof recording>>, value: A): Revision<A> => ({
    id: entry.revision ?? ++lastId,
    recorded_at: time(entry.recorded_at) ?? now,
    replaced_at: time(entry.replaced_at),
    value,
  })

  const claims = claimEntries.map((entry) => {
    const sources = entry.source_refs?.length ? entry.source_refs : [entry.source_ref ?? []].flat()
    const evidence = entry.evidence?.length ? entry.evidence : sources.map((source_ref) => ({ source_ref }))
    const identity = {
      subject_key: entry.subject_key,
      predicate: entry.predicate,
      object_key: entry.object_key,
      subgraph: entry.subgraph ?? predicates[entry.predicate].subgraph,
    }
    const environment = entry.environment?.trim().toLowerCase() || null
    const { confidence = 1 } = entry
    if (confidence < 0 || confidence > 1) problems.push(`confidence ${confidence} is not from 0 to 1`)
    return revisionOf<Claim>(entry, {
      claim_key: claimKeyIn(
        project,
        entry.claim_key ?? claimKey(project, { ...identity, environment }, evidence[0]?.source_ref),
      ),
      ...identity,
      truth: entry.truth ?? "agent_claim",
      confidence,
      environment,
      code_scope: entry.code_scope ?? scopeAmong(entry.properties?.code_scope),
      description: entry.description || (entry.revision === undefined && entry.fact) || null,
      evidence,
      source_system: entry.source_system ?? "agent",
      created_by: entry.created_by ?? {},
      properties: entry.properties ?? {},
      valid_until: time(entry.valid_until),
      valid_at: time(entry.valid_at) ?? now,
      invalid_at: time(entry.invalid_at),
      observed_at: time(entry.observed_at) ?? now,
      created_at: time(entry.created_at) ?? now,
      expired_at: time(entry.expired_at),
      superseded_by_object: entry.superseded_by_object ?? null,
      supersession_reason: entry.supersession_reason ?? null,
      mutation_id: entry.mutation_id ?? mutation_id,
    })
  })

  const described = entityEntries.map(({ revision, recorded_at, replaced_at, ...entity }) =>
    revisionOf<Entity>({ revision, recorded_at, replaced_at }, { ...entity, invalid_at: time(entity.invalid_at) }),
  )
  const labels = new Map(Object.entries(snapshot.labels ?? {}))
  const bare = new Set([...labels.keys(), ...claims.flatMap(({ value }) => endsOf(value))])
  for (const { value } of described) bare.delete(value.key)
  const entities = [
    ...described,
    ...Array.from(bare, (name) =>
      revisionOf<Entity>(
        {},
        {
          key: name,
          type: labels.get(name)?.find((label) => isNameIn(entityTypes, label)) ?? typeOf(name),
          version: 1,
          ...{ name: null, summary: null, description: null, properties: {}, merged_into: null, invalid_at: null },
          created_at: now,
          mutation_id,
        },
      ),
    ),
  ]

  for (const { value } of entities)
    if (!isEntityKey(value.key)) problems.push(`the key "${value.key.slice(0, 40)}" ${KEY_RULE}`)
  const names = {
    revision: [...entities, ...claims].map(({ id }) => id),
    claim: claims.filter(isCurrent).map(({ value }) => value.claim_key),
    entity: entities.filter(isCurrent).map(({ value }) => value.key),
  }
  for (const [noun, values] of Object.entries(names)) {
    const seen = new Set<string | number>()
    for (const value of values) if (seen.size === seen.add(value).size) problems.push(`${noun} ${value} appears twice`)
  }
  return { entities, claims, lastId, problems }
}
