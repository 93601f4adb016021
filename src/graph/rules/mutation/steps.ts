import { type Claim, endsOf, type Properties } from "../model.ts"

/** What a batch says of an entity. What it leaves out stays as stored. */
export interface EntityDraft {
  readonly key: string
  readonly name?: string
  readonly summary?: string
  readonly description?: string
  readonly properties?: Properties
}

type Dated = "valid_at" | "invalid_at" | "observed_at" | "created_at" | "expired_at"

/** A claim as a batch states it, before it has a key and a place in time. */
export interface ClaimDraft
  extends Omit<Claim, Dated | "claim_key" | "superseded_by_object" | "supersession_reason" | "mutation_id"> {
  readonly valid_at: string | undefined
  readonly observed_at: string | undefined
  /** What tells this claim from another source's claim of the same relation. */
  readonly source: string | undefined
}

export interface Ending {
  /** When it stopped being true. Default: now. */
  readonly at: string | undefined
  readonly reason: string | null
  readonly successor?: string
}

export type Relation = Pick<Claim, "subject_key" | "predicate" | "object_key" | "environment">

export type Action =
  | { readonly _tag: "Upsert"; readonly entity: EntityDraft }
  | { readonly _tag: "Assert"; readonly claim: ClaimDraft }
  | { readonly _tag: "EndRelation"; readonly relation: Relation; readonly ending: Ending }
  | { readonly _tag: "EndClaim"; readonly claim_key: string; readonly ending: Ending }
  | { readonly _tag: "EndEntity"; readonly key: string; readonly ending: Ending }
  | { readonly _tag: "Merge"; readonly record: ClaimDraft; readonly external_ids: Properties }
  | { readonly _tag: "Patch"; readonly entity: EntityDraft; readonly version: number | undefined }
  | {
      readonly _tag: "Transition"
      readonly key: string
      readonly from: string
      readonly to: string
      readonly version: number | undefined
    }

/** The ten operations come down to these few actions. `index` is the operation that asked for it. */
export type Step = Action & { readonly index: number }

const keysIn = (step: Action): ReadonlyArray<string> => {
  switch (step._tag) {
    case "Upsert":
    case "Patch":
      return [step.entity.key]
    case "Assert":
      return endsOf(step.claim)
    case "Merge":
      return endsOf(step.record)
    case "EndRelation":
      return endsOf(step.relation)
    case "EndEntity":
    case "Transition":
      return [step.key]
    case "EndClaim":
      return []
  }
}

export const entityKeysIn = (steps: ReadonlyArray<Step>): ReadonlySet<string> => {
  const keys = new Set<string>()
  for (const step of steps) for (const key of keysIn(step)) keys.add(key)
  return keys
}
