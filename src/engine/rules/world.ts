import { canonical, same } from "../../platform/mod.ts"
import type { PrivacyClass } from "./fields.ts"
import type { Selector } from "./records.ts"
import type { Content, Entity, Observation, Snapshot, Target, WorldView } from "./world-records.ts"

export interface Watched {
  readonly target: Target
  readonly content: Content | undefined
  readonly privacyOf: (property: string) => PrivacyClass
}

/** Every target's latest report, as of one snapshot. */
export interface World {
  readonly revision: number
  readonly targets: ReadonlyMap<string, Watched>
}

/** A report from the future, after a clock was set back, is as little to be trusted as an old one. */
export const isStale = ({ available, confirmed_at, freshness_seconds }: Target, now: number): boolean =>
  !available || confirmed_at === null || Math.abs(now - Date.parse(confirmed_at)) > freshness_seconds * 1000

export const isFresh = (world: World, targetId: string, now: number): boolean => {
  const watched = world.targets.get(targetId)
  return watched !== undefined && !isStale(watched.target, now)
}

/** A world as of its own time, when none of its targets was yet overdue. */
export const neverOverdue = ({ revision, targets }: World): World => ({
  revision,
  targets: new Map(
    Array.from(targets, ([id, watched]) => [
      id,
      { ...watched, target: { ...watched.target, freshness_seconds: Number.POSITIVE_INFINITY } },
    ]),
  ),
})

export const snapshotEntry = (target: Target, now: number): Snapshot["targets"][number] => {
  const { id, revision, available, reason } = target
  const stale = isStale(target, now)
  return { id, revision, available, stale, reason: reason ?? (stale ? "it is overdue" : null) }
}

const underEachKey = <A>(items: ReadonlyArray<A>, keysOf: (item: A) => ReadonlyArray<string>) => {
  const groups = new Map<string, Array<A>>()
  for (const item of items) {
    for (const key of keysOf(item)) if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

const attributeKeys = (attributes: Selector["attributes"] = {}): ReadonlyArray<string> =>
  Object.entries(attributes).map(([name, value]) => `${name}=${canonical(value)}`)

const buildIndex = ({ entities, observations, relations }: Content) => ({
  byId: new Map(entities.map((entity) => [entity.id, entity])),
  byTrait: underEachKey(entities, ({ type, attributes }) => [type, ...attributeKeys(attributes)]),
  observations: underEachKey(observations, ({ entity_id }) => [entity_id]),
  relations: underEachKey(relations, ({ from, to }) => [from, to]),
})

// A goal then costs what it selects, not the size of the world.
const indexes = new WeakMap<Content, ReturnType<typeof buildIndex>>()
const NOTHING: Content = { entities: [], relations: [], observations: [], coverage: "partial" }

const indexOf = (content: Content = NOTHING) => {
  const index = indexes.get(content) ?? buildIndex(content)
  indexes.set(content, index)
  return index
}

/** Of two targets that claim an id, the earlier has it. */
export const entityOf = (world: World, id: string): Entity | undefined => {
  for (const { content } of world.targets.values()) {
    const entity = indexOf(content).byId.get(id)
    if (entity) return entity
  }
  return undefined
}

const claimedEntities = (world: World): ReadonlyArray<Entity> =>
  [...world.targets.values()].flatMap(({ content }) => content?.entities ?? [])

export const droppedEntities = (world: World): ReadonlyArray<Entity> =>
  claimedEntities(world).filter((entity) => entityOf(world, entity.id) !== entity)

export const matches = (entity: Entity, { entity_ids, target_ids, entity_type, attributes = {} }: Selector): boolean =>
  (entity_ids?.includes(entity.id) ?? true) &&
  (target_ids?.includes(entity.target_id) ?? true) &&
  (entity_type ?? entity.type) === entity.type &&
  Object.entries(attributes).every(([name, value]) => same(entity.attributes[name], value))

export const select = (world: World, { entity_ids, ...rest }: Selector): ReadonlyArray<Entity> => {
  if (entity_ids) return entity_ids.flatMap((id) => entityOf(world, id) ?? []).filter((each) => matches(each, rest))
  const traits = [...(rest.entity_type === undefined ? [] : [rest.entity_type]), ...attributeKeys(rest.attributes)]
  return [...world.targets.values()]
    .flatMap(({ target, content }) => {
      if (rest.target_ids && !rest.target_ids.includes(target.id)) return []
      const lists = traits.map((trait) => indexOf(content).byTrait.get(trait) ?? [])
      return lists.sort((a, b) => a.length - b.length)[0] ?? content?.entities ?? []
    })
    .filter((entity) => matches(entity, rest) && entityOf(world, entity.id) === entity)
}

/** An entity's observations as they stand at `now`: those of a failed or overdue target are STALE. */
export const observationsOf = (world: World, entity: Entity, now: number): ReadonlyArray<Observation> => {
  const watched = world.targets.get(entity.target_id)
  if (!watched) return []
  const stale = isStale(watched.target, now)
  return (indexOf(watched.content).observations.get(entity.id) ?? []).map((each) => ({
    ...each,
    observed_at: each.observed_at ?? watched.target.confirmed_at,
    grade: stale ? "STALE" : each.grade,
  }))
}

export const relationsOf = (world: World, id: string): WorldView["relations"] =>
  [...world.targets.values()].flatMap(({ content }) => indexOf(content).relations.get(id) ?? [])

export const privacyOf = (world: World, entity: Entity, property: string): PrivacyClass =>
  world.targets.get(entity.target_id)?.privacyOf(property) ?? "sensitive"

export const isEvidence = ({ grade }: Observation): boolean => grade === "OBSERVED" || grade === "DERIVED"

/** All that the named targets hold. */
export const viewOf = (world: World, targetIds: ReadonlyArray<string>, now: number): WorldView => {
  const entities = select(world, { target_ids: targetIds })
  return {
    entities,
    relations: targetIds.flatMap((id) => world.targets.get(id)?.content?.relations ?? []),
    observations: entities.flatMap((entity) => observationsOf(world, entity, now)),
  }
}
