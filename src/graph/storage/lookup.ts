import * as Effect from "effect/Effect"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { KeyNotFound } from "../errors.ts"
import { matchEntities, shortlist } from "../retrieval/matching.ts"
import { bodyOf, isClaimKey } from "../rules/keys.ts"
import { survivorOf } from "../rules/model.ts"
import { entitiesByKey, findEntities, type Vantage } from "./revisions.ts"

/** Fails, naming the keys that the caller most likely meant. */
export const keyNotFound = Effect.fnUntraced(function* (vantage: Vantage, key: string) {
  if (isClaimKey(key))
    return yield* new KeyNotFound({ key, message: `no claim has the key ${key}`, hint: command`graph history` })
  const alike = yield* matchEntities(vantage, yield* shortlist(vantage, bodyOf(key)), { type: undefined, pool: 50 })
  const recent = yield* findEntities(vantage, {}, { order: "latest", limit: 500 })
  const near = nearMatches(key, new Set([...alike.map(({ value }) => value), ...recent.map(({ value }) => value.key)]))
  return yield* new KeyNotFound({
    key,
    message: `no entity has the key ${key}${didYouMean(near)}`,
    hint: command`graph search-entities --query ${bodyOf(key) || key}`,
  })
})

/** The entity that a key stands for, once merges are followed. */
export const requireEntity = Effect.fnUntraced(function* (vantage: Vantage, key: string) {
  const entities = yield* entitiesByKey(vantage, [key])
  return entities.get(survivorOf(entities, key)) ?? (yield* keyNotFound(vantage, key))
})
