// Finds the claims and entities that match a text: candidates come cheaply from the index, and only those are scored.

import * as Effect from "effect/Effect"
import { unique } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { type Claim, endsOf, type Revision, survivorOf, topicOf } from "../rules/model.ts"
import { predicates, typeOf } from "../rules/ontology.ts"
import {
  type ClaimFilter,
  claimIdsIfFew,
  claimsAround,
  distinctRevisions,
  entitiesByKey,
  type Found,
  findClaims,
  findEntities,
  lastIdAt,
  loadEntities,
  ownServiceIdsIfFew,
  type Vantage,
} from "../storage/revisions.ts"
import { SearchIndex } from "../storage/search-index.ts"
import { type Question, questionOf, relevanceOf, type Statistics, worthOf } from "./relevance.ts"
import { HAS_TEXT } from "./searchable.ts"

/** Ids read from the index for one question, shared among its terms. Each term gets a tenth at least. */
const POSTINGS_BUDGET = 20_000
/** A filter that leaves no more claims than this is applied before the ranking, and a wider one after. */
const FEW_CLAIMS = 1000
/** The same, where an index lists them and no claim has to be read. */
const FEW_INDEX_ENTRIES = 10_000
const LARGEST_PAGE = 1500
const ID_SPACE = 2 ** 32

interface Shortlist {
  readonly question: Question
  readonly statistics: Statistics
  /** Ids of the revisions that hold any term, those with the rarest terms first. */
  readonly ids: Uint32Array
}

export const shortlist = Effect.fnUntraced(function* (vantage: Vantage, text: string, budget = POSTINGS_BUDGET) {
  const index = yield* SearchIndex
  const question = questionOf(text)
  const terms = [...question.terms.keys()]
  const lastId = yield* lastIdAt(vantage)
  const fewest = Math.ceil(budget / 10)
  const limit = Math.max(fewest, Math.floor(budget / Math.max(1, terms.length)))
  const lists = yield* index.postings(
    vantage.project,
    terms.map((term) => [term]),
    { lastId, limit },
  )
  const [written] = yield* index.postings(vantage.project, [[HAS_TEXT]], { lastId, limit: fewest })
  // A list that was cut short shows how densely its term occurs.
  const frequency = (ids: ReadonlyArray<number> = [], most = limit) =>
    ids.length < most ? ids.length : (most * lastId) / (lastId - (ids.at(-1) ?? 0) + 1)
  const statistics = {
    documents: frequency(written, fewest),
    holding: new Map(terms.map((term, at) => [term, frequency(lists[at])])),
  }
  const worth = [...worthOf(question, statistics).values()]

  const scores = new Float32Array(lastId + 1)
  const seen: Array<number> = []
  const credit = (ids: ReadonlyArray<number>, value: number) => {
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at] ?? 0
      if (scores[id] === 0) seen.push(id)
      scores[id] = (scores[id] ?? 0) + value
    }
  }
  for (const [at, ids] of lists.entries()) credit(ids, worth[at] ?? 0)
  // An old document is missing from the lists that were cut, so ask for those that hold every term.
  if (terms.length > 1 && lists.some((ids) => ids.length === limit)) {
    const present = terms.filter((_, at) => lists[at]?.length)
    const [complete = []] = yield* index.postings(vantage.project, [present], { lastId, limit: fewest })
    const total = worth.reduce((sum, value, at) => sum + (lists[at]?.length ? value : 0), 0)
    credit(complete, total)
  }
  // Score and id in one number, which a typed array sorts natively.
  const packed = new Float64Array(seen).map((id) => Math.round((scores[id] ?? 0) * 256) * ID_SPACE + id)
  const ids = new Uint32Array(packed.sort().reverse())
  return { question, statistics, ids }
})

/** Takes ever larger pages until `wanted` rows are accepted or a page says that it was the last. */
const gather = Effect.fnUntraced(function* <A>(
  wanted: number,
  accept: (value: A) => boolean,
  page: (offset: number, size: number) => Query<{ readonly rows: ReadonlyArray<Revision<A>>; readonly last: boolean }>,
) {
  const accepted: Array<Revision<A>> = []
  for (
    let offset = 0, size = wanted;
    accepted.length < wanted;
    offset += size, size = Math.min(size * 2, LARGEST_PAGE)
  ) {
    const { rows, last } = yield* page(offset, size)
    for (const row of rows) if (accept(row.value)) accepted.push(row)
    // This far down, half a pool is not worth filling.
    if (last || (offset >= LARGEST_PAGE && accepted.length >= wanted / 2)) break
  }
  return accepted.slice(0, wanted)
})

const inOrderOf =
  <A>(ids: Uint32Array, load: (ids: ReadonlyArray<number>) => Found<A>) =>
  (offset: number, size: number) => {
    const some = [...ids.subarray(offset, offset + size)]
    return Effect.map(load(some), (found) => {
      const byId = new Map(found.map((revision) => [revision.id, revision]))
      return { rows: some.flatMap((id) => byId.get(id) ?? []), last: offset + size >= ids.length }
    })
  }

/** Which claims a read may use, and how many of them it looks at closely. */
export interface Selection {
  readonly filter: ClaimFilter
  readonly accept: (claim: Claim) => boolean
  readonly pool: number
}

export const newestClaims = (vantage: Vantage, { filter, accept, pool }: Selection): Found<Claim> =>
  gather(pool, accept, (offset, limit) =>
    Effect.map(findClaims(vantage, filter, { order: "newest", offset, limit }), (rows) => ({
      rows,
      last: rows.length < limit,
    })),
  )

export interface Match<A> {
  readonly value: A
  readonly relevance: number
}

const related = <A>(revisions: ReadonlyArray<Revision<A>>, relevance: ReadonlyArray<number>) =>
  revisions
    .map(({ value }, at) => ({ value, relevance: relevance[at] ?? 0 }))
    .filter((match) => match.relevance > 0)
    .sort((a, b) => b.relevance - a.relevance)

/** The entities whose own text counts as part of a claim. */
const describedBy = (claim: Claim): ReadonlyArray<string> => {
  if (typeOf(claim.object_key) === "Observation") return endsOf(claim)
  const { placed, subgraph } = predicates[claim.predicate]
  return placed || subgraph === "recent_changes" ? [topicOf(claim)] : endsOf(claim)
}

const only = (ids: Uint32Array, allowed: ReadonlyArray<number> | undefined): Uint32Array => {
  const isAllowed = new Set(allowed)
  return allowed ? ids.filter((id) => isAllowed.has(id)) : ids
}

/** A filter that turns the best candidates away may be so narrow that listing its claims is quicker than going on. */
const narrowed = Effect.fnUntraced(function* (
  vantage: Vantage,
  ids: Uint32Array,
  { ownService, ...filter }: ClaimFilter,
) {
  const own = only(ids, ownService && (yield* ownServiceIdsIfFew(vantage.project, ownService, FEW_INDEX_ENTRIES)))
  return own.length <= FEW_CLAIMS ? own : only(own, yield* claimIdsIfFew(vantage, filter, FEW_CLAIMS))
})

export const matchClaims = Effect.fnUntraced(function* (
  vantage: Vantage,
  { question, statistics, ids }: Shortlist,
  { filter, accept, pool }: Selection,
) {
  if (ids.length === 0) return []
  const load = (page: ReadonlyArray<number>) => findClaims(vantage, { ...filter, ids: page })
  const gatherAmong = (some: Uint32Array) => gather(pool, accept, inOrderOf(some, load))
  const allowed = only(ids, filter.ids)
  const best = yield* gatherAmong(allowed.slice(0, pool * 2))
  const isEnough = best.length === pool || allowed.length <= pool * 2
  const direct = isEnough ? best : yield* gatherAmong(yield* narrowed(vantage, allowed, filter))
  const named = yield* findEntities(vantage, { ids: [...ids.subarray(0, pool)] })
  const keys = new Set(named.map(({ value }) => value.merged_into ?? value.key))
  const around = yield* claimsAround(vantage, [...keys], filter, { order: "latest", limit: pool })
  const claims = distinctRevisions([
    ...direct,
    ...around.filter(({ value }) => accept(value) && describedBy(value).some((key) => keys.has(key))),
  ])

  const described = claims.flatMap(({ value }) => describedBy(value))
  const entities = yield* loadEntities(vantage, described)
  const parts = claims.map(({ id, value }) => [id, ...describedBy(value).flatMap((key) => entities.get(key)?.id ?? [])])
  const documents = yield* (yield* SearchIndex).documents(vantage.project, unique(parts.flat()))
  const candidates = parts.map((some) => some.flatMap((id) => documents.get(id) ?? []))
  return related(claims, relevanceOf(question, statistics, candidates))
})

/** Entities by their own text and keys. A merged one stands for its survivor. */
export const matchEntities = Effect.fnUntraced(function* (
  vantage: Vantage,
  { question, statistics, ids }: Shortlist,
  { type, pool }: { readonly type: string | undefined; readonly pool: number },
) {
  const pages = inOrderOf(ids, (some) => findEntities(vantage, { ids: some, type }))
  const found = yield* gather(pool, () => true, pages)
  const foundIds = found.map(({ id }) => id)
  const documents = yield* (yield* SearchIndex).documents(vantage.project, foundIds)
  const candidates = found.map(({ id }) => [documents.get(id) ?? []].flat())
  const merged = found.flatMap(({ value }) => (value.merged_into ? value.key : []))
  const entities = yield* entitiesByKey(vantage, merged)
  return related(found, relevanceOf(question, statistics, candidates)).map(({ value, relevance }) => ({
    value: survivorOf(entities, value.key),
    relevance,
  }))
})
