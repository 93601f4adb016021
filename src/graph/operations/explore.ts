import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import {
  command,
  NonBlank,
  operation,
  optional,
  repeated,
  required,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { asText, clipped, columns, labelled, NumberOrNull, oneLine, StringOrNull, wrap } from "../../platform/mod.ts"
import { KeyNotFound } from "../errors.ts"
import { searchEntities } from "../retrieval/entity-search.ts"
import { Relation, relationOf, rounded } from "../retrieval/items.ts"
import { DEEPEST_WALK, DIRECTIONS, walk } from "../retrieval/walk.ts"
import { staleness } from "../rules/dates.ts"
import {
  type Claim,
  displayName,
  type Entity,
  endsOf,
  firstLine,
  PredicateName,
  Properties,
  TruthName,
  TypeName,
  tripleOf,
} from "../rules/model.ts"
import { requireEntity } from "../storage/lookup.ts"
import { readMemory } from "../storage/reading.ts"
import { findEntities, valuesOf } from "../storage/revisions.ts"
import { envelopeFields, envelopeOf, nextLine } from "./envelope.ts"
import {
  boundsOf,
  limitOf,
  Prose,
  rangeFields,
  readErrors,
  readsMemory,
  SubgraphName,
  scopeField,
  scopeIn,
  timeFields,
} from "./shared.ts"

/** `stale` says why it may no longer hold, if there is cause to think so. */
const Link = Schema.Struct({ ...Relation.fields, stale: Schema.optional(Schema.String) })

const linkOf = (claim: Claim, now: string): typeof Link.Type => {
  const stale = staleness(claim, now)
  return { ...relationOf(claim), ...(stale && { stale }) }
}

const Node = Schema.Struct({
  entity_key: Schema.String,
  entity_type: TypeName,
  /** What a patch may expect with `expected_entity_version`. */
  version: Schema.Number,
  summary: StringOrNull,
  invalid_at: StringOrNull,
  description: Schema.optional(StringOrNull),
  properties: Schema.optional(Properties),
})

const nodeOf = (entity: Entity, isFull: boolean): typeof Node.Type => ({
  entity_key: entity.key,
  entity_type: entity.type,
  version: entity.version,
  summary: displayName(entity) ?? (entity.description && clipped(firstLine(entity.description), 240)),
  invalid_at: entity.invalid_at,
  ...(isFull && { description: entity.description ?? entity.summary, properties: entity.properties }),
})

export const entitySearch = operation({
  ...readsMemory,
  path: "graph search-entities",
  description: "find the key that an entity already has, before you write about it; `search` finds facts",
  access: { reach: "project", sandbox: true, explorer: true },
  input: Schema.Struct({
    query: optional(Prose, "a name, a key or plain text"),
    type: optional(TypeName, "only entities of this type"),
    predicate: optional(PredicateName, "only those with a claim of this predicate"),
    subgraph: optional(SubgraphName, "only those with a claim in this subgraph"),
    scope: scopeField,
    truth: optional(TruthName, "only those with a claim of this truth class"),
    source_system: optional(NonBlank, "only those with a claim written through this surface"),
    source_family: optional(NonBlank, "only those with a source that starts with this and a colon"),
    ...rangeFields,
    environment: optional(NonBlank, "only those with a claim about this environment"),
    external_id: optional(NonBlank, "only those known by this id in another system"),
    source_ref: repeated(NonBlank, "only those with a claim from this source"),
    limit: limitOf(10),
    supporting_claims: withDefault(wholeNumber(0, 100), 0, "how many of each entity's claims to show"),
    ...timeFields,
  }),
  cli: { positionals: ["query"], alsoFlags: ["query"] },
  output: Schema.Struct({
    entities: Schema.Array(
      Schema.Struct({ ...Node.fields, score: NumberOrNull, supporting_claims: Schema.Array(Link) }),
    ),
    ...envelopeFields,
  }),
  run: (input) =>
    readMemory(input, function* (moment) {
      const claims = {
        ...Struct.pick(input, "subgraph", "truth", "source_system", "source_family", "environment"),
        ...(yield* boundsOf(input, moment.asOf)),
        scope: yield* scopeIn(input.scope),
        predicates: input.predicate && [input.predicate],
        source_refs: input.source_ref,
      }
      const found = yield* searchEntities(moment, { ...input, claims, supporting: input.supporting_claims })
      const entities = found.map(({ entity, score, supporting }) => ({
        ...nodeOf(entity, false),
        score: score && rounded(score),
        supporting_claims: supporting.map((claim) => linkOf(claim, moment.asOf)),
      }))
      const [best] = entities
      const next = best ? command`graph neighborhood --entity ${best.entity_key}` : command`graph mutation-template`
      return { entities, ...(yield* envelopeOf(moment, "graph search-entities", next)) }
    }),
  render: ({ entities, ...answer }, style) => [
    ...entities.flatMap(({ entity_key, summary, supporting_claims }) => [
      ...wrap(`${style.bold(entity_key)}  ${oneLine(summary ?? "")}`.trimEnd(), style.width),
      ...supporting_claims.map((claim) => `  ${style.dim("↳")} ${tripleOf(claim)}`),
    ]),
    entities.length === 0 && "No entity matches.",
    nextLine(style, answer),
  ],
})

export const neighborhood = operation({
  path: "graph neighborhood",
  description: "show an entity and the live claims around it",
  effect: "reads",
  access: { reach: "project", sandbox: true, explorer: true },
  input: Schema.Struct({
    entity: required(NonBlank, "the entity's key"),
    predicate: repeated(PredicateName, "only follow this predicate"),
    depth: withDefault(wholeNumber(1, DEEPEST_WALK), 2, "how many links to follow"),
    direction: withDefault(Schema.Literal(...DIRECTIONS), "both", "which links to follow"),
    limit: limitOf(50, 5000),
    detail: withDefault(
      Schema.Literal("summary", "full"),
      "summary",
      "full adds whole texts, properties and claim keys",
    ),
    ...timeFields,
  }),
  cli: { positionals: ["entity"], alsoFlags: ["entity"] },
  output: Schema.Struct({
    entity: Node,
    nodes: Schema.Array(Node),
    edges: Schema.Array(Schema.Struct({ ...Link.fields, depth: Schema.Number })),
    truncated: Schema.Boolean,
    ...envelopeFields,
  }),
  errors: [...readErrors, KeyNotFound],
  run: ({ predicate, depth, direction, limit, detail, ...input }) =>
    readMemory(input, function* (moment) {
      const start = yield* requireEntity(moment, input.entity.trim())
      const filter = { predicates: predicate.length > 0 ? predicate : undefined }
      const reached = yield* walk(
        moment,
        { from: [start.key], depth, direction },
        { filter, accept: () => true, pool: limit + 1 },
      )
      const edges = reached.slice(0, limit).map((stride) => {
        const relation = linkOf(stride.value, moment.asOf)
        return {
          ...relation,
          fact: detail === "full" ? relation.fact : clipped(firstLine(relation.fact), 240),
          depth: stride.depth,
        }
      })
      const keys = edges.flatMap(endsOf)
      const nodes = valuesOf(yield* findEntities(moment, { keys })).map((entity) => nodeOf(entity, detail === "full"))
      const warnings = start.key === input.entity.trim() ? [] : [`${input.entity} was merged into ${start.key}`]
      return {
        entity: nodeOf(start, true),
        nodes,
        edges,
        truncated: reached.length > limit,
        ...(yield* envelopeOf(moment, "graph neighborhood", command`graph history --entity ${start.key}`, {
          warnings,
        })),
      }
    }),
  render: ({ entity, edges, truncated, warnings, ...answer }, style, { detail }) => [
    `${style.bold(entity.entity_key)} ${style.dim(`(${entity.entity_type}, version ${entity.version})`)}`,
    ...labelled(
      style,
      [
        ["note", warnings[0]],
        ["summary", entity.summary],
        ["description", entity.description !== entity.summary && entity.description],
        ["retracted", entity.invalid_at],
        ...Object.entries(entity.properties ?? {}).map(([name, value]) => [name, asText(value)] as const),
      ],
      2,
    ),
    "",
    ...edges.flatMap((edge) => {
      const isDescribed = !edge.fact.startsWith(`${edge.subject_key} `)
      const more =
        detail === "full" ? [`${edge.truth}, since ${edge.valid_at}`, ...edge.source_refs, edge.claim_key] : []
      return [
        tripleOf(edge),
        ...(detail === "full"
          ? wrap(isDescribed ? edge.fact : "", style.width - 2).flatMap((line) => (line ? `  ${line}` : []))
          : columns(style, isDescribed ? [[edge.fact]] : [], { indent: 2 }).map(style.dim)),
        ...more.map((line) => `  ${style.dim(line)}`),
      ]
    }),
    edges.length === 0 && "It has no live claim.",
    truncated && style.dim("There are more; raise --limit."),
    nextLine(style, answer),
  ],
})
