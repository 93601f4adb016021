// The ways into memory: by text, by scope, by error signature and by file. Each is the body of a read transaction.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { unique } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { type Claim, endsOf, sourceRefsOf, survivorOf } from "../rules/model.ts"
import { typeOf } from "../rules/ontology.ts"
import { views } from "../rules/views.ts"
import {
  type ClaimFilter,
  claimsAround,
  distinctRevisions,
  entitiesByKey,
  findClaims,
  type Moment,
  serviceKeysIn,
  type Vantage,
  valuesOf,
} from "../storage/revisions.ts"
import { matchClaims, newestClaims, type Selection, shortlist } from "./matching.ts"
import { fused } from "./ranking.ts"
import { enclosingPaths, fitOf, type Scope, scopeKeys, serviceKey } from "./scope.ts"
import { type Grouping, type Hit, type Topic, topicsOf } from "./topics.ts"

/** How many claims each mode scores closely, and what more it does. */
export const modes = {
  fast: { pool: 30, asksRanker: false, checks: false, spreads: false },
  balanced: { pool: 80, asksRanker: true, checks: false, spreads: false },
  verify: { pool: 80, asksRanker: true, checks: true, spreads: false },
  deep: { pool: 600, asksRanker: true, checks: true, spreads: true },
} as const
export type Mode = keyof typeof modes

export interface Ask extends Grouping {
  readonly query?: string
  readonly mode?: Mode
  /** The least relevance to show. Default: whatever is related and not far behind the best. */
  readonly threshold?: number
  readonly filter?: ClaimFilter
  readonly sourceRefs?: ReadonlyArray<string>
  readonly accept?: (claim: Claim) => boolean
  /** Another ranker's relevance, by claim key. */
  readonly semantic?: ReadonlyMap<string, number>
  /** Beside what matches the query, show the rules, owners and topology of the scope. */
  readonly withStanding?: boolean
  /** How many ids to read from the index, for a caller that wants near-exact matches only and needs fewer. */
  readonly postings?: number
}

/** A match this far behind the best is noise. */
const LEAST_SHARE_OF_BEST = 0.15
/** What a claim is worth that does not match the query but belongs to the scope. */
const STANDING_RELEVANCE = 0.1
/** What a neighbour keeps of the relevance of the match that led to it. */
const SPREAD = 0.4

export const selectionOf = (ask: Ask): Selection => {
  const { scope, sourceRefs = [], accept = () => true } = ask
  const isRaw = ask.views.includes(views.raw_graph)
  const isScoped = Object.keys(scope).length > 0
  return {
    filter: {
      predicates: unique(ask.views.flatMap((view) => view.predicates)),
      mentioning: sourceRefs.length > 0 && sourceRefs.length <= 20 ? sourceRefs : undefined,
      ...ask.filter,
    },
    accept: (claim) =>
      (isRaw || !claim.properties.merge_record) &&
      !(isScoped && fitOf(claim, scope).contradicts) &&
      (sourceRefs.length === 0 || sourceRefsOf(claim).some((ref) => sourceRefs.includes(ref))) &&
      !ask.leaveOut?.(claim) &&
      accept(claim),
    pool: Math.max(modes[ask.mode ?? "balanced"].pool, ask.limit * 2),
  }
}

/** The scope with its service and repository under the names that survived any merge. */
export const survivingScope = (vantage: Vantage, scope: Scope): Query<Scope> =>
  Effect.map(entitiesByKey(vantage, scopeKeys(scope)), (entities) => {
    const merged = scopeKeys(scope).filter((key) => entities.get(key)?.merged_into)
    const renamed = merged.map((key) => [typeOf(key) === "Service" ? "service" : "repo", survivorOf(entities, key)])
    return { ...scope, ...Object.fromEntries(renamed) }
  })

/** A filter for the scope's service, under every spelling that memory has for it. */
const ownServiceIn = ({ project }: Vantage, { service }: Scope) =>
  service === undefined
    ? Effect.succeed({})
    : Effect.map(serviceKeysIn(project), (keys) => {
        const wanted = serviceKey(service)
        return { ownService: unique([wanted, ...keys.filter((key) => serviceKey(key) === wanted)]) }
      })

/** The claims that name the scope's service, repository or path, found through indexes. */
const tiedTo = Effect.fnUntraced(function* (vantage: Vantage, scope: Scope, { filter, accept, pool }: Selection) {
  const page = { order: "newest", limit: pool * 4 } as const
  const paths = scope.path === undefined ? [] : enclosingPaths(scope.path)
  const found = [
    ...(yield* claimsAround(vantage, [...scopeKeys(scope), ...(filter.ownService ?? [])], filter, page)),
    ...(yield* findClaims(vantage, { ...filter, paths }, page)),
  ]
  return found.filter(({ value }) => accept(value))
})

const newestFirst = (a: Claim, b: Claim): number => Number(a.valid_at < b.valid_at) - Number(a.valid_at > b.valid_at)

const byScope = Effect.fnUntraced(function* (vantage: Vantage, ask: Ask, selection: Selection) {
  const { scope } = ask
  const needsMatch = ask.views.every(({ anchored }) => anchored) && (scope.service ?? scope.repo ?? scope.path)
  const accept = (claim: Claim) => selection.accept(claim) && (!needsMatch || fitOf(claim, scope).matches)
  const found = distinctRevisions([
    ...(yield* tiedTo(vantage, scope, selection)),
    ...(yield* newestClaims(vantage, { ...selection, accept })),
  ])
  return valuesOf(found).toSorted(newestFirst)
})

const byText = Effect.fnUntraced(function* (vantage: Vantage, query: string, ask: Ask, selection: Selection) {
  const matches = yield* matchClaims(vantage, yield* shortlist(vantage, query, ask.postings), selection)
  const hits = new Map(matches.map(({ value, relevance }) => [value.claim_key, { claim: value, relevance }]))
  const suggested = yield* findClaims(vantage, { ...selection.filter, keys: [...(ask.semantic?.keys() ?? [])] })
  for (const claim of valuesOf(suggested).filter(selection.accept)) {
    const relevance = fused(hits.get(claim.claim_key)?.relevance ?? 0, ask.semantic?.get(claim.claim_key) ?? 0)
    hits.set(claim.claim_key, { claim, relevance })
  }
  const ranked = [...hits.values()].sort((a, b) => b.relevance - a.relevance)
  const least = ask.threshold ?? (ranked[0]?.relevance ?? 0) * LEAST_SHARE_OF_BEST
  return ranked.filter(({ relevance }) => relevance >= least)
})

const standingIn = Effect.fnUntraced(function* (vantage: Vantage, ask: Ask) {
  const standing = [views.coding_preferences, views.owners, views.infra_topology]
  const among = { ...ask, views: ask.views.filter((view) => standing.includes(view)) }
  const claims = among.views.length === 0 ? [] : yield* byScope(vantage, among, selectionOf(among))
  return claims
    .filter((claim) => fitOf(claim, ask.scope).matches)
    .map((claim) => ({ claim, relevance: STANDING_RELEVANCE }))
})

/** What is linked to the entities of the best hits. The repository is linked to everything, and leads nowhere. */
const neighbours = (vantage: Vantage, hits: ReadonlyArray<Hit>, { filter, accept }: Selection) =>
  Effect.forEach(hits.slice(0, 5), ({ claim: from, relevance }) => {
    const ends = endsOf(from).filter((key) => typeOf(key) !== "Repository")
    return Effect.map(claimsAround(vantage, ends, filter, { order: "newest", limit: 10 }), (around) =>
      valuesOf(around)
        .filter(accept)
        .map((claim) => {
          const via = ends.includes(claim.subject_key) ? claim.subject_key : claim.object_key
          return { claim, relevance: (relevance ?? 0) * SPREAD, via }
        }),
    )
  }).pipe(Effect.map((lists) => lists.flat()))

export const unranked = (claims: ReadonlyArray<Claim>): ReadonlyArray<Hit> =>
  claims.map((claim) => ({ claim, relevance: null }))

/** The topics that answer a query, or with no query those that apply to the scope, and how many claims they came from. */
export const recall = Effect.fnUntraced(function* (moment: Moment, asked: Ask) {
  const scope = yield* survivingScope(moment, asked.scope)
  const ask = { ...asked, scope, filter: { ...(yield* ownServiceIn(moment, scope)), ...asked.filter } }
  const selection = selectionOf(ask)
  const answer = (hits: ReadonlyArray<Hit>) =>
    Effect.map(topicsOf(moment, hits, ask), (topics) => ({ topics, candidates: hits.length }))
  if (ask.query === undefined) return yield* answer(unranked(yield* byScope(moment, ask, selection)))

  const matches = yield* byText(moment, ask.query, ask, selection)
  const hits = [
    ...matches,
    ...(modes[ask.mode ?? "balanced"].spreads ? yield* neighbours(moment, matches, selection) : []),
    ...(ask.withStanding && Object.keys(ask.scope).length > 0 ? yield* standingIn(moment, ask) : []),
  ]
  return yield* answer(
    hits.sort((a, b) => (ask.keepOrder ? newestFirst(a.claim, b.claim) : (b.relevance ?? 0) - (a.relevance ?? 0))),
  )
})

/** The bugs that were recorded with exactly one of these error signatures, with their fixes. It does no text search. */
export const bugsWithSignature = (
  moment: Moment,
  signatures: ReadonlyArray<string>,
  limit = 3,
): Query<ReadonlyArray<Topic>> =>
  Effect.flatMap(findClaims(moment, { signatures }, { order: "newest", limit: 50 }), (found) =>
    topicsOf(
      moment,
      valuesOf(found).map((claim) => ({ claim, relevance: 1 })),
      { views: [views.prior_bugs], scope: {}, limit },
    ),
  )

/** What is tied to a file, by its path, a folder above it or a pattern: by default its rules. It does no text search. */
export const topicsForPath = Effect.fnUntraced(function* (
  moment: Moment,
  scope: Scope & { readonly path: string },
  { views: among = [views.coding_preferences], limit = 8 }: Partial<Pick<Ask, "views" | "limit">> = {},
): Effect.fn.Return<ReadonlyArray<Topic>, SqlError, SqlClient> {
  const ask = { views: among, scope, limit, filter: yield* ownServiceIn(moment, scope) }
  const { filter, accept, pool } = selectionOf(ask)
  const found = yield* findClaims(
    moment,
    { ...filter, paths: enclosingPaths(scope.path) },
    { order: "newest", limit: pool * 4 },
  )
  return yield* topicsOf(moment, unranked(valuesOf(found).filter(accept)), ask)
})
