import * as Either from "effect/Either"
import { isoTime, same } from "../../platform/mod.ts"
import { fingerprint } from "./fields.ts"
import { isStale } from "./world.ts"
import type { Content, Report, Target } from "./world-records.ts"

export interface Seen {
  readonly target: Target
  readonly content: Content | undefined
}

type DeclaredTypes = Readonly<Record<"entity_types" | "relation_types" | "observation_types", ReadonlyArray<string>>>

export const unseen = (
  plugin_id: string,
  { target_id, freshness_seconds }: { readonly target_id: string; readonly freshness_seconds: number },
): Target => ({
  id: target_id,
  plugin_id,
  available: null,
  reason: "it has not been observed",
  revision: null,
  reported_revision: null,
  fingerprint: null,
  confirmed_at: null,
  watched_since: null,
  freshness_seconds,
  families: [],
})

const sortedBy = <A>(items: ReadonlyArray<A>, key: (item: A) => string): ReadonlyArray<A> =>
  items
    .map((item) => [key(item), item] as const)
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .map(([, item]) => item)

const slot = (each: { readonly entity_id: string; readonly property: string }): string =>
  `${each.entity_id}/${each.property}`

const faultIn = (report: Report, target: Target, declared: DeclaredTypes): string | undefined => {
  if (report.target_id !== target.id) return `it reported on ${report.target_id}`
  if (!report.available) return "it reports itself unavailable"
  const entityIds = new Set(report.entities.map(({ id }) => id))
  if (entityIds.size < report.entities.length) return "it reported an entity twice"
  if (new Set(report.observations.map(slot)).size < report.observations.length) return "it reported a property twice"
  const orphan = report.observations.find(({ entity_id }) => !entityIds.has(entity_id))
  if (orphan) return `it observed ${orphan.entity_id}, which is not among its entities`
  const undeclared =
    report.entities.find(({ type }) => !declared.entity_types.includes(type))?.type ??
    report.relations.find(({ type }) => !declared.relation_types.includes(type))?.type ??
    report.observations.find(({ property }) => !declared.observation_types.includes(property))?.property
  return undeclared && `its manifest does not declare ${undeclared}`
}

/** Takes in a provider's report, or says why not. A report that means the same as the last keeps its revision. */
export const accept = (
  last: Seen,
  report: Report,
  declared: DeclaredTypes,
  now: number,
): Either.Either<Seen, string> => {
  const { target } = last
  const fault = faultIn(report, target, declared)
  if (fault) return Either.left(fault)

  const entities = sortedBy(report.entities, ({ id }) => id)
  const relations = sortedBy(report.relations, ({ type, from, to }) => `${from} ${type} ${to}`)
  const observations = sortedBy(report.observations, slot)
  const meaning = fingerprint([
    entities.map(({ id, type, attributes }) => [id, type, attributes]),
    relations.map(({ type, from, to }) => [type, from, to]),
    observations.map((each) => [each.entity_id, each.property, each.value, each.unit, each.source, each.grade]),
    report.coverage,
  ])
  const isUnchanged = meaning === target.fingerprint
  const before = target.reported_revision ?? -1
  const reported = report.revision ?? (isUnchanged ? before : before + 1)
  if (reported < before) return Either.left(`its revision fell from ${before} to ${reported}`)
  if (reported === before && !isUnchanged) return Either.left(`revision ${reported} came again with other content`)

  const at = isoTime(now)
  const revision = isUnchanged ? target.revision : reported
  const content = (): Content => {
    const earlier = new Map(last.content?.observations.map((each) => [slot(each), each]))
    return {
      entities: entities.map((entity) => ({ ...entity, target_id: target.id })),
      relations,
      coverage: report.coverage,
      observations: observations.map((each) => {
        const old = earlier.get(slot(each))
        return {
          ...each,
          id: `${slot(each)}@${revision}`,
          value: each.value ?? null,
          unit: each.unit ?? null,
          source: each.source ?? target.id,
          observed_at: each.observed_at ?? null,
          since: old && old.grade === each.grade && same(old.value, each.value) ? old.since : at,
        }
      }),
    }
  }
  const hasOwnTimes = observations.some(({ observed_at }) => observed_at !== undefined)
  return Either.right({
    content: isUnchanged && !hasOwnTimes ? last.content : content(),
    target: {
      ...target,
      available: true,
      reason: null,
      revision,
      reported_revision: reported,
      fingerprint: meaning,
      confirmed_at: at,
      watched_since: isStale(target, now) ? at : target.watched_since,
    },
  })
}

/** A failed provider keeps its last values, which are then stale. */
export const fail = ({ target, content }: Seen, reason: string): Seen => ({
  content,
  target: { ...target, available: target.available === null ? null : false, reason },
})
