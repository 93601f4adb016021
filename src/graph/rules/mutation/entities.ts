// How a batch revises and merges entities.

import { same, unique } from "../../../platform/mod.ts"
import { bodyOf } from "../keys.ts"
import { displayName, type Entity, survivorOf } from "../model.ts"
import { typeOf } from "../ontology.ts"
import { endClaim, writeClaim } from "./claims.ts"
import { type Memory, redirected, report } from "./memory.ts"
import type { ClaimDraft, EntityDraft, Step } from "./steps.ts"

export const reviseEntity = (memory: Memory, next: Entity): void => {
  const { mutation_id, stored, entities } = memory
  const known = entities.get(next.key)
  if (known && same(next, known)) return
  entities.set(next.key, { ...next, version: (stored.entities.get(next.key)?.version ?? 0) + 1, mutation_id })
}

export const upsertEntity = (memory: Memory, draft: EntityDraft): void => {
  const { now, mutation_id, entities } = memory
  const key = survivorOf(entities, draft.key)
  const known = entities.get(key)
  const saysNothing = (draft.name ?? draft.summary ?? draft.description ?? draft.properties) === undefined
  if (saysNothing && known?.invalid_at === null) return
  reviseEntity(memory, {
    key,
    type: typeOf(key),
    version: known?.version ?? 0,
    name: draft.name ?? known?.name ?? null,
    summary: draft.summary ?? known?.summary ?? null,
    description: draft.description ?? known?.description ?? null,
    properties: { ...known?.properties, ...draft.properties },
    merged_into: null,
    invalid_at: null,
    created_at: known?.created_at ?? now,
    mutation_id: known?.mutation_id ?? mutation_id,
  })
}

export const existingEntity = (memory: Memory, step: Step, key: string, version?: number): Entity | undefined => {
  const { stored, entities } = memory
  const entity = entities.get(survivorOf(entities, key))
  if (!entity) return report(memory, "error", step, "entity_not_found", `no entity has the key ${key}`)
  const actual = (stored.entities.get(entity.key) ?? entity).version
  if (version === undefined || version === actual) return entity
  return report(memory, "error", step, "entity_version_mismatch", `${key} is at version ${actual}, not ${version}`)
}

export const mergeEntities = (
  memory: Memory,
  step: Step,
  record: ClaimDraft,
  external_ids: Entity["properties"],
): void => {
  const { mutation_id, entities, claims } = memory
  const [loser, winner] = [
    existingEntity(memory, step, record.subject_key),
    existingEntity(memory, step, record.object_key),
  ]
  if (!loser || !winner) return
  if (loser.key === winner.key) {
    report(memory, "warning", step, "already_merged", `${record.subject_key} and ${record.object_key} are already one`)
    return
  }
  const aliases = [winner.properties.aliases, loser.properties.aliases, bodyOf(loser.key), displayName(loser)].flat()
  reviseEntity(memory, { ...loser, merged_into: winner.key })
  reviseEntity(memory, {
    ...winner,
    name: winner.name ?? loser.name,
    summary: winner.summary ?? loser.summary,
    description: winner.description ?? loser.description,
    properties: {
      ...loser.properties,
      ...winner.properties,
      external_ids: Object.assign({}, loser.properties.external_ids, winner.properties.external_ids, external_ids),
      aliases: unique(aliases.filter((alias) => typeof alias === "string")),
    },
  })
  for (const claim of claims.touching(loser.key).filter(({ properties }) => !properties.merge_record)) {
    const moved = { ...redirected(entities, claim), mutation_id }
    claims.put(moved)
    if (moved.subject_key === moved.object_key) endClaim(memory, moved, { at: undefined, reason: "merged" })
  }
  writeClaim(memory, { ...record, subject_key: loser.key, object_key: winner.key })
}
