// Doing here what `graph forget` did in another clone.
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { keysOf } from "../../platform/mod.ts"
import { erasureHashes } from "../rules/keys.ts"
import { Erasure, logErasure } from "../storage/erasures.ts"
import { doomedKeys, doomedBy as revisionsDoomedBy } from "../storage/forgetting.ts"
import { claimPages, entityPages } from "../storage/scan.ts"

/** The keys in a project that some erasures name, by hash. */
export const keysNamedBy = Effect.fnUntraced(function* (project: string, erasures: ReadonlyArray<Erasure>) {
  const [wanted, found] = [new Set(erasures.map(({ key_hash }) => key_hash)), new Map<string, string>()]
  if (wanted.size === 0) return found
  const keys = new Set<string>()
  yield* entityPages({ project }, (page) => {
    for (const { value } of page) keys.add(value.key)
  })
  yield* claimPages({ project }, (page) => {
    for (const { value } of page) keys.add(value.claim_key).add(value.subject_key).add(value.object_key)
  })
  for (const key of keys) for (const hash of erasureHashes(key)) if (wanted.has(hash)) found.set(hash, key)
  return found
})

const isAllLater = (project: string, key: string, time: string) =>
  Effect.map(revisionsDoomedBy(project, key), ({ entities, claims }) =>
    [...entities, ...claims].every(({ value }) => value.created_at > time),
  )

/**
 * What some erasures doom, for `eraseForGood`. Erasing gives how many keys it found. A clone that is joining keeps what
 * it first wrote after an erasure, since that cannot be a copy of what was erased.
 */
export const doomedBy = Effect.fnUntraced(function* (
  project: string,
  erasures: ReadonlyArray<Erasure>,
  isJoining: boolean,
) {
  const named = yield* keysNamedBy(project, erasures)
  const keys: Array<string> = []
  for (const { key_hash, erased_at } of erasures) {
    const key = named.get(key_hash)
    if (key === undefined || keys.includes(key)) continue
    if (!isJoining || !(yield* isAllLater(project, key, erased_at))) keys.push(key)
  }
  const { texts, erase } = yield* doomedKeys(project, keys)
  const log = Effect.forEach(erasures, (each) => logErasure(project, Struct.pick(each, ...keysOf(Erasure.fields))))
  return { texts, erase: Effect.as(Effect.zipRight(erase, log), keys.length) }
})
