// Finding the key that an entity already has, before writing about it.

import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { keysOf } from "../../platform/mod.ts"
import { type Claim, type Entity, endsOf, sourceRefsOf, survivorOf, topicOf } from "../rules/model.ts"
import { entityTypes, prefixOf, typeOf } from "../rules/ontology.ts"
import {
  type ClaimFilter,
  claimsAround,
  entitiesByKey,
  findEntities,
  type Moment,
  valuesOf,
} from "../storage/revisions.ts"
import { type Match, matchClaims, matchEntities, newestClaims, shortlist } from "./matching.ts"
import { fitOf, type Scope } from "./scope.ts"

/** Conditions that one of an entity's claims must meet. */
interface ClaimConditions extends Pick<ClaimFilter, "predicates" | "subgraph" | "since" | "until"> {
  readonly scope: Scope
  readonly truth?: string
  readonly source_system?: string
  /** What a source reference starts with, such as `github`. */
  readonly source_family?: string
  readonly environment?: string
  readonly source_refs: ReadonlyArray<string>
}

interface EntityQuery {
  readonly query?: string
  readonly type?: string
  readonly external_id?: string
  readonly claims: ClaimConditions
  readonly limit: number
  readonly supporting: number
}

interface FoundEntity {
  readonly entity: Entity
  readonly score: number | null
  readonly supporting: ReadonlyArray<Claim>
}

const meets = (
  claim: Claim,
  { scope, truth, source_system, source_family, environment, source_refs }: ClaimConditions,
): boolean => {
  const refs = sourceRefsOf(claim)
  const fit = fitOf(claim, scope)
  return (
    (truth ?? claim.truth) === claim.truth &&
    (source_system ?? claim.source_system) === claim.source_system &&
    (environment?.toLowerCase() ?? claim.environment) === claim.environment &&
    (source_family === undefined || refs.some((ref) => ref.startsWith(`${source_family}:`))) &&
    (source_refs.length === 0 || refs.some((ref) => source_refs.includes(ref))) &&
    (Object.keys(scope).length === 0 || (fit.matches && !fit.contradicts))
  )
}

const externalIdsOf = ({
  properties: { external_ids, external_id, ticket_key, pr_number },
}: Entity): ReadonlyArray<string> => {
  const named = Predicate.isRecord(external_ids) ? Object.entries(external_ids) : []
  const ids = named.flatMap(([system, id]) => [id].flat().flatMap((each) => [each, `${system}:${each}`]))
  return [...ids, external_id, ticket_key, pr_number].filter((id) => id !== undefined).map(String)
}

/** The keys that a query spells out, with or without a prefix. Search alone would miss `team:it`, a stop word. */
const keysNamed = (name: string) => [
  name,
  ...keysOf(entityTypes).map((type) => `${prefixOf(type)}:${name.toLowerCase()}`),
]

/** What the far end of a matching claim keeps of its relevance. */
const FAR_END = 0.5

export const searchEntities = Effect.fnUntraced(function* (moment: Moment, asked: EntityQuery) {
  const { query, type, external_id, limit, claims: conditions } = asked
  const { scope, source_refs, ...rest } = conditions
  const isFiltered =
    Object.values(rest).some((each) => each !== undefined) || Object.keys(scope).length + source_refs.length > 0
  const pool = Math.max(120, limit * 3)
  const filter = { predicates: rest.predicates, subgraph: rest.subgraph, since: rest.since, until: rest.until }
  const identified =
    external_id === undefined
      ? undefined
      : valuesOf(yield* findEntities(moment, { mentioning: external_id.replace(/^.*:/, "") }))
          .filter((entity) => externalIdsOf(entity).includes(external_id))
          .map(({ key, merged_into }) => merged_into ?? key)
  const isWanted = (key: string) => (type ?? typeOf(key)) === typeOf(key) && (identified?.includes(key) ?? true)
  const accept = (claim: Claim) => meets(claim, conditions) && endsOf(claim).some(isWanted)
  const ends = ({ value: claim, relevance }: Match<Claim>) =>
    endsOf(claim).map((key) => ({
      value: key,
      relevance: relevance * (key === topicOf(claim) ? 1 : FAR_END),
    }))

  const candidates: Array<Match<string>> = []
  if (query !== undefined) {
    const words = yield* shortlist(moment, query)
    candidates.push(
      ...keysNamed(query.trim()).map((value) => ({ value, relevance: 1 })),
      ...(yield* matchEntities(moment, words, { type, pool })),
      ...(yield* matchClaims(moment, words, { filter, accept, pool })).flatMap(ends),
    )
  } else if (isFiltered && !identified) {
    const newest = yield* newestClaims(moment, { filter, accept, pool })
    candidates.push(...newest.flatMap(({ value }) => ends({ value, relevance: 1 })))
  } else {
    const keys =
      identified ??
      valuesOf(yield* findEntities(moment, { type }, { order: "latest", limit: pool })).map(({ key }) => key)
    candidates.push(...keys.map((value) => ({ value, relevance: 1 })))
  }

  const keys = candidates.map(({ value }) => value)
  const entities = yield* entitiesByKey(moment, keys)
  const found = new Map<string, FoundEntity>()
  for (const { value, relevance } of candidates.sort((a, b) => b.relevance - a.relevance)) {
    const entity = entities.get(survivorOf(entities, value))
    if (found.size === limit) break
    if (!entity || found.has(entity.key) || !isWanted(entity.key)) continue
    if (entity.invalid_at !== null && (entity.invalid_at <= moment.asOf || moment.hasLaterWrites)) continue
    const page = { order: "newest", limit: isFiltered ? 1000 : asked.supporting } as const
    const around = page.limit > 0 ? yield* claimsAround(moment, [entity.key], filter, page) : []
    const supporting = valuesOf(around).filter((claim) => meets(claim, conditions))
    if (isFiltered && supporting.length === 0) continue
    found.set(entity.key, {
      entity,
      score: query === undefined ? null : relevance,
      supporting: supporting.slice(0, asked.supporting),
    })
  }
  return [...found.values()]
})
