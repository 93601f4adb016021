import { claimKeyIn, erasureHashes } from "../rules/keys.ts"
import { endsOf, textIn } from "../rules/model.ts"
import type { Erasure } from "../storage/erasures.ts"
import type { Snapshot } from "./format.ts"

type ClaimEntry = Snapshot["claims"][number]

const keysIn = (claims: ReadonlyArray<ClaimEntry>) => new Set(claims.flatMap(endsOf))

/** A copy that was made before `graph forget` must not bring back what it erased. */
export const withoutErased = (snapshot: Snapshot, project: string, erasures: ReadonlyArray<Erasure>): Snapshot => {
  if (erasures.length === 0) return snapshot
  const erasedAt = new Map(erasures.toReversed().map(({ key_hash, erased_at }) => [key_hash, erased_at]))
  const timeOf = (key: string) => erasureHashes(key).flatMap((hash) => erasedAt.get(hash) ?? [])[0]
  const wasErased = (key: string | null, made = "") => {
    const at = key === null ? undefined : timeOf(key)
    return at !== undefined && made <= at
  }
  const claims = [...snapshot.claims, ...(snapshot.replaced_claims ?? [])]
  const entities = [...(snapshot.entities ?? []), ...(snapshot.replaced_entities ?? [])]
  const named = new Set(
    entities
      .filter((each) => wasErased(each.key, each.created_at) || wasErased(each.merged_into, each.created_at))
      .map(({ key }) => key),
  )
  const isAbout = (key: string, { created_at }: ClaimEntry) =>
    timeOf(key) !== undefined ? wasErased(key, created_at) : named.has(key)
  const recordOf = ({ properties = {} }: ClaimEntry) => textIn(properties, "record_id")
  const records = new Set(claims.flatMap((each) => (isAbout(each.subject_key, each) && recordOf(each)) || []))
  const isGone = (claim: ClaimEntry): boolean => {
    const key = claimKeyIn(project, claim.claim_key ?? "")
    return (
      [key, key.replace(/~[^:]*$/, ""), claim.subject_key, claim.object_key].some((each) => isAbout(each, claim)) ||
      records.has(recordOf(claim) ?? "")
    )
  }
  const gone = new Set(claims.filter(isGone))
  const [loose, held] = [keysIn([...gone]), keysIn(claims.filter((claim) => !gone.has(claim)))]
  const stays = (key: string) => !named.has(key) && (held.has(key) || !loose.has(key))
  return {
    ...snapshot,
    claims: snapshot.claims.filter((claim) => !gone.has(claim)),
    replaced_claims: snapshot.replaced_claims?.filter((claim) => !gone.has(claim)),
    entities: snapshot.entities?.filter(({ key }) => stays(key)),
    replaced_entities: snapshot.replaced_entities?.filter(({ key }) => stays(key)),
    labels: Object.fromEntries(Object.entries(snapshot.labels ?? {}).filter(([key]) => stays(key))),
  }
}
