// Memory as a batch has changed it so far. Each step of the batch works on this copy.
import { type Claim, type Entity, endsOf, type Issue, survivorOf } from "../model.ts"
import type { Relation, Step } from "./steps.ts"

export interface Stamp {
  readonly project: string
  readonly now: string
  readonly mutation_id: string
}

export type Entities = ReadonlyMap<string, Entity>

/** The stored entities and claims that a batch could touch, by key. */
export interface State {
  readonly entities: Entities
  readonly claims: ReadonlyMap<string, Claim>
}

/** Claims by key and by either end, so that the time a batch takes does not grow with the square of its size. */
const claimsByEnd = (initial: Iterable<Claim>) => {
  const byKey = new Map<string, Claim>()
  const byEnd = new Map<string, Set<string>>()
  const put = (claim: Claim): void => {
    byKey.set(claim.claim_key, claim)
    for (const end of endsOf(claim)) byEnd.set(end, (byEnd.get(end) ?? new Set<string>()).add(claim.claim_key))
  }
  for (const claim of initial) put(claim)
  return {
    put,
    get: (key: string) => byKey.get(key),
    all: () => [...byKey.values()],
    touching: (end: string): ReadonlyArray<Claim> =>
      [...(byEnd.get(end) ?? [])]
        .flatMap((key) => byKey.get(key) ?? [])
        // A merge moves a claim's ends.
        .filter(({ subject_key, object_key }) => subject_key === end || object_key === end),
  }
}

export interface Memory extends Stamp {
  readonly stored: State
  readonly entities: Map<string, Entity>
  readonly claims: ReturnType<typeof claimsByEnd>
  readonly asserted: Set<string>
  readonly ended: Set<string>
  readonly issues: Array<Issue>
}

export const workingCopy = (stored: State, stamp: Stamp): Memory => ({
  ...stamp,
  stored,
  entities: new Map(stored.entities),
  claims: claimsByEnd(stored.claims.values()),
  asserted: new Set(),
  ended: new Set(),
  issues: [],
})

export const report = (memory: Memory, severity: Issue["severity"], { index }: Step, code: string, message: string) =>
  void memory.issues.push({ code, message, severity, op_index: index })

/** The relation between the entities that its ends were merged into. */
export const redirected = <A extends Relation>(entities: Entities, relation: A): A => ({
  ...relation,
  subject_key: survivorOf(entities, relation.subject_key),
  object_key: survivorOf(entities, relation.object_key),
})
