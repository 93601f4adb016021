// The rules of writing: stored state and steps in, new revisions out.

import { claimKey } from "../keys.ts"
import { type Claim, type Entity, type Issue, survivorOf, textIn } from "../model.ts"
import { displaceRivals, displaces, endClaim, endRelation, writeClaim } from "./claims.ts"
import { existingEntity, mergeEntities, reviseEntity, upsertEntity } from "./entities.ts"
import { type Entities, type Memory, redirected, report, type Stamp, type State, workingCopy } from "./memory.ts"
import type { Relation, Step } from "./steps.ts"

export interface Outcome {
  /** Only those that differ from what is stored. */
  readonly entities: ReadonlyArray<Entity>
  readonly claims: ReadonlyArray<Claim>
  /** Keys of the claims that the batch states, changed or not, and of those that it ends. */
  readonly asserted: ReadonlyArray<string>
  readonly ended: ReadonlyArray<string>
  readonly issues: ReadonlyArray<Issue>
}

/** The stored claims that `decide` must be given: by key, by subject and predicate, and by either end. */
export const claimsNeeded = (steps: ReadonlyArray<Step>, entities: Entities, project: string) => {
  const needed: { keys: Array<string>; relations: Array<Relation>; around: Array<string> } = {
    keys: [],
    relations: [],
    around: [],
  }
  for (const step of steps) {
    if (step._tag === "Assert") {
      const claim = redirected(entities, step.claim)
      if (entities.has(claim.subject_key)) needed.keys.push(claimKey(project, claim, claim.source))
      if (displaces(claim)) needed.relations.push(claim)
    } else if (step._tag === "EndClaim") needed.keys.push(step.claim_key)
    else if (step._tag === "EndRelation") needed.relations.push(redirected(entities, step.relation))
    else if (step._tag === "EndEntity") needed.around.push(survivorOf(entities, step.key))
    else if (step._tag === "Merge") {
      const { subject_key, object_key } = redirected(entities, step.record)
      needed.around.push(subject_key, object_key)
    }
  }
  return needed
}

const take = (memory: Memory, step: Step): void => {
  switch (step._tag) {
    case "Upsert":
      upsertEntity(memory, step.entity)
      break
    case "Assert": {
      const claim = writeClaim(memory, redirected(memory.entities, step.claim))
      if (displaces(claim)) displaceRivals(memory, claim)
      break
    }
    case "EndRelation":
      endRelation(memory, step, redirected(memory.entities, step.relation), step.ending)
      break
    case "EndClaim": {
      const claim = memory.claims.get(step.claim_key)
      if (claim) endClaim(memory, claim, step.ending)
      else report(memory, "error", step, "claim_not_found", `no claim has the key ${step.claim_key}`)
      break
    }
    case "EndEntity": {
      const entity = memory.entities.get(survivorOf(memory.entities, step.key))
      if (entity) reviseEntity(memory, { ...entity, invalid_at: entity.invalid_at ?? step.ending.at ?? memory.now })
      else report(memory, "warning", step, "nothing_to_end", `${step.key} is not known, so nothing ends`)
      for (const claim of entity ? memory.claims.touching(entity.key) : []) endClaim(memory, claim, step.ending)
      break
    }
    case "Merge":
      mergeEntities(memory, step, step.record, step.external_ids)
      break
    case "Patch":
      if (existingEntity(memory, step, step.entity.key, step.version)) upsertEntity(memory, step.entity)
      break
    case "Transition": {
      const entity = existingEntity(memory, step, step.key, step.version)
      const state = (entity && textIn(entity.properties, "lifecycle_state")) ?? step.from
      if (state !== step.from)
        report(memory, "error", step, "state_mismatch", `${step.key} is ${state}, not ${step.from}`)
      else if (entity) upsertEntity(memory, { key: entity.key, properties: { lifecycle_state: step.to } })
      break
    }
  }
}

export const decide = (steps: ReadonlyArray<Step>, stored: State, stamp: Stamp): Outcome => {
  const memory = workingCopy(stored, stamp)
  for (const step of steps) take(memory, step)
  const { entities, claims, asserted, ended, issues } = memory
  return {
    entities: [...entities.values()].filter((entity) => entity !== stored.entities.get(entity.key)),
    claims: claims.all().filter((claim) => claim !== stored.claims.get(claim.claim_key)),
    asserted: [...asserted],
    ended: [...ended],
    issues,
  }
}
