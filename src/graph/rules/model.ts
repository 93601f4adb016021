import * as Schema from "effect/Schema"
import { keysOf, NumberOrNull, oneLine, recordOf, StringOrNull } from "../../platform/mod.ts"
import { bodyOf } from "./keys.ts"
import { entityTypes, predicates, RETIRED_STATES, RISKS, truthClasses, typeOf } from "./ontology.ts"

export const Properties = recordOf(Schema.Unknown)
export type Properties = typeof Properties.Type
export const Labels = recordOf(Schema.String)
export const Counts = recordOf(Schema.Number)
export type Counts = typeof Counts.Type

export const PredicateName = Schema.Literal(...keysOf(predicates))
export const TruthName = Schema.Literal(...keysOf(truthClasses))
export const TypeName = Schema.Literal(...keysOf(entityTypes))

/** A thing that memory knows of, such as a service, a rule or a bug. */
export const Entity = Schema.Struct({
  key: Schema.String,
  type: TypeName,
  /** Counts the entity's revisions, from 1. */
  version: Schema.Number,
  name: StringOrNull,
  summary: StringOrNull,
  description: StringOrNull,
  properties: Properties,
  merged_into: StringOrNull,
  invalid_at: StringOrNull,
  created_at: Schema.String,
  mutation_id: Schema.String,
})
export type Entity = typeof Entity.Type

const Evidence = Schema.Struct({
  source_ref: Schema.String,
  authority: Schema.optional(Schema.String),
  metadata: Schema.optional(Properties),
})

/** One statement in memory, which joins two entities. */
export const Claim = Schema.Struct({
  claim_key: Schema.String,
  subject_key: Schema.String,
  predicate: PredicateName,
  object_key: Schema.String,
  subgraph: Schema.String,
  truth: TruthName,
  confidence: Schema.Number,
  description: StringOrNull,
  environment: StringOrNull,
  code_scope: Labels,
  evidence: Schema.Array(Evidence),
  source_system: Schema.String,
  created_by: Labels,
  properties: Properties,
  valid_at: Schema.String,
  valid_until: StringOrNull,
  invalid_at: StringOrNull,
  observed_at: Schema.String,
  created_at: Schema.String,
  expired_at: StringOrNull,
  superseded_by_object: StringOrNull,
  supersession_reason: StringOrNull,
  mutation_id: Schema.String,
})
export type Claim = typeof Claim.Type

/** One state of an entity or claim. Ids count up within a project, in the order of recording. */
export interface Revision<A> {
  readonly id: number
  readonly recorded_at: string
  readonly replaced_at: string | null
  readonly value: A
}

export const Issue = Schema.Struct({
  code: Schema.String,
  message: Schema.String,
  severity: Schema.Literal("error", "warning"),
  op_index: NumberOrNull,
})
export type Issue = typeof Issue.Type

export const Conflict = Schema.Struct({ key: Schema.String, expected: Schema.Number, actual: Schema.Number })
export type Conflict = typeof Conflict.Type

export const isError = ({ severity }: Issue): boolean => severity === "error"

export const issueText = ({ code, message, op_index }: Issue): string =>
  `${op_index === null ? "" : `op ${op_index}: `}${message} (${code})`

export const RiskName = Schema.Literal(...RISKS)

export const textIn = (properties: Properties, name: string): string | undefined => {
  const value = properties[name]
  return typeof value === "string" && value.trim() !== "" ? value : undefined
}

export const sourceRefsOf = (claim: Claim): ReadonlyArray<string> => claim.evidence.map(({ source_ref }) => source_ref)

export const endsOf = (claim: Pick<Claim, "subject_key" | "object_key">): readonly [string, string] => [
  claim.subject_key,
  claim.object_key,
]

export const tripleOf = (claim: Pick<Claim, "subject_key" | "predicate" | "object_key" | "environment">): string =>
  `${claim.subject_key} ${claim.predicate} ${claim.object_key}${claim.environment ? ` @${claim.environment}` : ""}`

/** The description, or the triple in words. */
export const factOf = (claim: Claim): string =>
  claim.description ??
  `${claim.subject_key} ${claim.predicate.toLowerCase().replaceAll("_", " ")} ${claim.object_key}${claim.environment ? ` in ${claim.environment}` : ""}`

/** The entity that a claim is about. */
export const topicOf = (claim: Claim): string =>
  predicates[claim.predicate].about === "object" ? claim.object_key : claim.subject_key

export const displayName = (entity: Entity): string | undefined =>
  entity.name ??
  textIn(entity.properties, "display_name") ??
  textIn(entity.properties, "title") ??
  entity.summary ??
  undefined

/** A policy or decision that no longer holds. */
export const isRetired = (entity: Entity | undefined): boolean =>
  RETIRED_STATES.includes(textIn(entity?.properties ?? {}, "lifecycle_state") ?? "")

export const firstLine = (text: string): string => oneLine(text.trim().split("\n", 1)[0] ?? "")

/** The file or folder that a claim applies to, if it names one. */
export const pathOf = (claim: Claim): string | undefined => {
  const asset = typeOf(claim.object_key) === "CodeAsset" ? bodyOf(bodyOf(claim.object_key)) : undefined
  const path = claim.code_scope.file_path ?? asset
  return path === undefined ? undefined : cleanPath(path)
}

/** Forward slashes, with nothing before or after: `./src/api/**` is `src/api`. */
export const cleanPath = (path: string): string => {
  const names = path
    .trim()
    .split(/[\\/]/)
    .filter((name) => name !== "" && name !== ".")
  return names.slice(0, names.findLastIndex((name) => name !== "*" && name !== "**") + 1).join("/")
}

export const signatureOf = ({ properties }: Claim): string | undefined =>
  textIn(properties, "error_signature") ?? textIn(properties, "symptom_signature")

/** The entity that a key stands for, once merges are followed. */
export const survivorOf = (entities: ReadonlyMap<string, Entity>, key: string): string => {
  const passed = new Set<string>()
  let current = key
  for (let next = entities.get(key)?.merged_into; next && !passed.has(next); next = entities.get(next)?.merged_into) {
    passed.add(next)
    current = next
  }
  return current
}
