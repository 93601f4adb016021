// From matching claims to answers: one for each thing that they are about, with what the graph holds around it.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { groupBy, unique } from "../../platform/mod.ts"
import { type Claim, type Entity, endsOf, isRetired, topicOf } from "../rules/model.ts"
import { predicates } from "../rules/ontology.ts"
import { isRule } from "../rules/standing.ts"
import { type View, viewOf, views } from "../rules/views.ts"
import { prevailingFirst, type Rival, rivalsInMemory, rivalsOf } from "../standing/rivals.ts"
import { claimsAround, entitiesByKey, findClaims, type Moment, type Vantage, valuesOf } from "../storage/revisions.ts"
import { type Breakdown, breakdownOf, scoreOf } from "./ranking.ts"
import { fitOf, type Scope } from "./scope.ts"
import { byStatement } from "./statements.ts"

/** A claim that a read came upon. */
export interface Hit {
  readonly claim: Claim
  /** Null where there was no query. */
  readonly relevance: number | null
  /** The entity that led to it, if it did not match by itself. */
  readonly via?: string
}

export interface Topic {
  readonly key: string
  readonly view: View
  /** The claim that matched best. */
  readonly lead: Claim
  readonly claims: ReadonlyArray<Claim>
  /** Holds the ends of all its claims. */
  readonly entities: ReadonlyMap<string, Entity>
  readonly breakdown: Breakdown
  readonly score: number
  readonly via: string | undefined
  /** Another record is about the same entity, whose own text may be that one's. */
  readonly isShared: boolean
  /** The rules that contradict this one. */
  readonly rivals: ReadonlyArray<Rival>
}

export interface Grouping {
  readonly views: ReadonlyArray<View>
  readonly scope: Scope
  readonly limit: number
  /** Keeps topics in the order of their hits. Otherwise the best score comes first. */
  readonly keepOrder?: boolean
  /** Claims that are no part of any answer. */
  readonly leaveOut?: (claim: Claim) => boolean
  /** Claims that share this are one answer. Default: those about one entity. */
  readonly groupBy?: (claim: Claim) => string
}

interface Group {
  readonly key: string
  readonly view: View
  readonly hits: [Hit, ...Array<Hit>]
}

const CLAIMS_PER_TOPIC = 40

/** A service or a team has too many claims to bring along, so these views show only those that were hit. */
const standsAlone = (view: View): boolean =>
  view === views.infra_topology || view === views.owners || view === views.raw_graph

/** A verification is listed under the bug that its fix was for. */
const bugsOfFixes = (vantage: Vantage, hits: ReadonlyArray<Hit>) =>
  findClaims(vantage, {
    subjects: hits.flatMap(({ claim }) => (claim.predicate === "VERIFIED" ? claim.object_key : [])),
    predicates: ["RESOLVED", "ATTEMPTED_FIX_FAILED"],
  }).pipe(Effect.map((links) => new Map(links.map(({ value }) => endsOf(value)))))

const groupsOf = (hits: ReadonlyArray<Hit>, bugs: ReadonlyMap<string, string>, grouping: Grouping) => {
  const groups = new Map<string, Group>()
  for (const hit of hits) {
    const view = viewOf(hit.claim.predicate, grouping.views)
    if (!view) continue
    const key = view === views.raw_graph ? hit.claim.subject_key : (bugs.get(topicOf(hit.claim)) ?? topicOf(hit.claim))
    const name = `${view.include} ${grouping.groupBy?.(hit.claim) ?? key}`
    const group = groups.get(name)
    if (group) group.hits.push(hit)
    else groups.set(name, { key, view, hits: [hit] })
  }
  return [...groups.values()]
}

/** The other claims about each entity, and the verifications of its fixes. */
const surroundings = Effect.fnUntraced(function* (vantage: Vantage, groups: ReadonlyArray<Group>) {
  const wanted = groups.filter(({ view }) => !standsAlone(view))
  const filter = { predicates: unique(wanted.flatMap(({ view }) => view.predicates)) }
  const page = { order: "latest", limit: CLAIMS_PER_TOPIC * wanted.length } as const
  const keys = wanted.map(({ key }) => key)
  const near = valuesOf(yield* claimsAround(vantage, keys, filter, page))
  const objects = near.flatMap(({ predicate, subject_key }) => (predicate === "RESOLVED" ? subject_key : []))
  return [...near, ...valuesOf(yield* findClaims(vantage, { objects, predicates: ["VERIFIED"] }, page))]
})

/** Gives each group its claims, from its hits and the surroundings of all. */
const claimsAmong = (near: ReadonlyArray<Claim>) => {
  const byTopic = groupBy(near, topicOf)
  const verified = near.filter(({ predicate }) => predicate === "VERIFIED")
  return ({ key, view, hits }: Group): ReadonlyArray<Claim> => {
    const about = standsAlone(view) ? [] : (byTopic.get(key) ?? [])
    const own = about.filter(({ predicate }) => view.predicates.includes(predicate))
    const fixes = new Set(own.map(({ subject_key }) => subject_key))
    const verifications = verified.filter(({ object_key }) => fixes.has(object_key))
    const all = [...hits.map(({ claim }) => claim), ...own, ...verifications]
    return [...new Map(all.map((claim) => [claim.claim_key, claim])).values()]
  }
}

/** How well a topic's claims fit the scope, or nothing if the topic belongs elsewhere. */
const overlapOf = (view: View, claims: ReadonlyArray<Claim>, scope: Scope): number | undefined => {
  const placing = claims.filter(({ predicate }) => predicates[predicate].placed)
  const fits = (placing.length > 0 && !view.anchored ? placing : claims).map((claim) => fitOf(claim, scope))
  const needsMatch = view.anchored && (scope.service ?? scope.repo ?? scope.path) !== undefined
  const fitting = fits.filter(({ contradicts, matches }) => !contradicts && (matches || !needsMatch))
  return fitting.length === 0 ? undefined : Math.max(...fitting.map(({ overlap }) => overlap))
}

/** Without a query, the hits are all the rules of the scope. A query may miss the rule that contradicts what it finds. */
const withRivals = Effect.fnUntraced(function* (
  moment: Moment,
  topics: ReadonlyArray<Topic>,
  hits: ReadonlyArray<Hit>,
  leaveOut: (claim: Claim) => boolean,
) {
  const rules = topics.flatMap(({ lead, view }) => (isRule(lead) && view !== views.raw_graph ? lead : []))
  if (rules.length === 0) return topics
  const all = hits.map(({ claim }) => claim)
  const rivals = yield* hits[0]?.relevance === null ? rivalsOf(moment, rules, all) : rivalsInMemory(moment, rules)
  const of = ({ lead }: Topic) => (rivals.get(lead.claim_key) ?? []).filter(({ claim }) => !leaveOut(claim))
  return prevailingFirst(topics.map((topic) => ({ ...topic, rivals: of(topic) })))
})

/** The best topics among hits, which come best first. */
export const topicsOf = Effect.fnUntraced(function* (
  vantage: Moment,
  hits: ReadonlyArray<Hit>,
  grouping: Grouping,
): Effect.fn.Return<ReadonlyArray<Topic>, SqlError, SqlClient> {
  const { limit, scope, keepOrder, leaveOut = () => false } = grouping
  const groups = groupsOf(hits, yield* bugsOfFixes(vantage, hits), grouping)
  // Standing can lift a topic past a few that match better, so look at more than the limit.
  const stride = hits[0]?.relevance === null && !keepOrder ? Math.max(1, groups.length) : limit * 2
  const topics: Array<Topic> = []
  for (let at = 0; at < groups.length && topics.length < limit; at += stride) {
    const some = groups.slice(at, at + stride)
    const claimsOf = claimsAmong((yield* surroundings(vantage, some)).filter((claim) => !leaveOut(claim)))
    const filled = some.flatMap((group) => byStatement({ ...group, claims: claimsOf(group) }))
    const ends = filled.flatMap(({ claims }) => claims.flatMap(endsOf))
    const entities = yield* entitiesByKey(vantage, ends)
    for (const { key, view, hits, claims, isShared } of filled) {
      const [{ claim: lead, relevance, via }] = hits
      const overlap = overlapOf(view, claims, scope)
      if (overlap === undefined || (isRetired(entities.get(key)) && view !== views.raw_graph)) continue
      const breakdown = breakdownOf(lead, claims, { relevance, overlap, now: vantage.asOf })
      const score = scoreOf(breakdown)
      topics.push({ key, view, lead, claims, entities, breakdown, score, via, isShared, rivals: [] })
    }
  }
  if (keepOrder) return topics.slice(0, limit)
  topics.sort((a, b) => b.score - a.score)
  return (yield* withRivals(vantage, topics, hits, leaveOut)).slice(0, limit)
})
