import type { Situation } from "./condition.ts"
import { entityOf, observationsOf, privacyOf, relationsOf } from "./world.ts"
import type { Entity, WorldView } from "./world-records.ts"

/** A bounded part of the world, without the observations that were not granted. */
export interface Projection extends WorldView {
  /** Something was left out for size. */
  readonly truncated: boolean
}

const BRAIN_CAPS = { entities: 64, observations: 128 }
export const CONTEXT_CAPS = { entities: 16, observations: 32 }

export const project = (
  wanted: ReadonlyArray<Entity>,
  { world, now, privacy }: Situation,
  caps = BRAIN_CAPS,
): Projection => {
  const entities = wanted.slice(0, caps.entities)
  const ids = new Set(entities.map(({ id }) => id))
  const observations = entities.flatMap((entity) =>
    observationsOf(world, entity, now).filter(({ property }) => privacy.includes(privacyOf(world, entity, property))),
  )
  return {
    entities,
    relations: entities.flatMap(({ id }) =>
      relationsOf(world, id).filter(({ from, to }) => from === id && ids.has(to)),
    ),
    observations: observations.slice(0, caps.observations),
    truncated: wanted.length > caps.entities || observations.length > caps.observations,
  }
}

/** The entities, then those one relation away; any in `first` are put ahead of the rest. */
export const withNeighbours = (
  ids: ReadonlyArray<string>,
  { world }: Situation,
  first: ReadonlyArray<string> = [],
): ReadonlyArray<Entity> => {
  const reach = new Set([...ids, ...ids.flatMap((id) => relationsOf(world, id).flatMap(({ from, to }) => [from, to]))])
  return [...new Set([...first.filter((id) => reach.has(id)), ...reach])].flatMap((id) => entityOf(world, id) ?? [])
}

/** A projection without its times, revisions and observation ids: what a semantic fingerprint is taken of. */
export const meaningOf = ({ entities, relations, observations, truncated }: Projection): unknown => [
  entities,
  relations,
  observations.map(({ entity_id, property, value, unit, grade }) => [entity_id, property, value, unit, grade]),
  truncated,
]
