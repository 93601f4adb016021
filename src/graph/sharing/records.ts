import * as Schema from "effect/Schema"
import { isoTime } from "../../platform/mod.ts"
import { isClaimKey, isEntityKey, KEY_RULE } from "../rules/keys.ts"
import { Claim, Entity, endsOf } from "../rules/model.ts"
import { Erasure } from "../storage/erasures.ts"

const isTime = (text: string | null): boolean =>
  text === null || (/^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text)) && isoTime(Date.parse(text)) === text)

const ALL_TIMES = "must write every time as 2026-05-31T14:00:00.000Z"

/** When the sender recorded it. */
const at = Schema.String.pipe(Schema.filter((text) => isTime(text) || ALL_TIMES))

const faultInClaim = (claim: Claim): string | undefined => {
  const { valid_at, valid_until, invalid_at, observed_at, created_at, expired_at, confidence } = claim
  if (!isClaimKey(claim.claim_key)) return "must have a claim_key that begins with claim:"
  if (!endsOf(claim).every(isEntityKey)) return `each of its ends ${KEY_RULE}`
  if (!/^[\w-]{1,100}$/.test(claim.subgraph) || claim.subgraph in {}) return "must have a subgraph of one plain word"
  if (confidence < 0 || confidence > 1) return "must have a confidence from 0 to 1"
  return [valid_at, valid_until, invalid_at, observed_at, created_at, expired_at].every(isTime) ? undefined : ALL_TIMES
}

const faultInEntity = ({ key, merged_into, invalid_at, created_at }: Entity): string | undefined => {
  if (!isEntityKey(key) || !isEntityKey(merged_into ?? key)) return `its key ${KEY_RULE}`
  return [invalid_at, created_at].every(isTime) ? undefined : ALL_TIMES
}

export const ClaimRecord = Schema.Struct({
  kind: Schema.Literal("claim"),
  at,
  value: Claim.pipe(Schema.filter(faultInClaim)),
})
export type ClaimRecord = typeof ClaimRecord.Type

export const EntityRecord = Schema.Struct({
  kind: Schema.Literal("entity"),
  at,
  value: Entity.pipe(Schema.filter(faultInEntity)),
})
export type EntityRecord = typeof EntityRecord.Type

export const ForgottenMemoryRecord = Schema.Struct({
  kind: Schema.Literal("forgotten_memory"),
  ...Erasure.fields,
  key_hash: Schema.String.pipe(Schema.pattern(/^[0-9a-f]{32}$/)),
  erased_at: at,
  entities: Schema.Int.pipe(Schema.between(0, 2 ** 31 - 1)),
  claims: Schema.Int.pipe(Schema.between(0, 2 ** 31 - 1)),
})
export type ForgottenMemoryRecord = typeof ForgottenMemoryRecord.Type
