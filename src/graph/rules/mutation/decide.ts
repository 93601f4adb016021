// The rules of writing: stored state and steps in, new revisions out.

import * as Struct from "effect/Struct"
import { DAY_MS, unique } from "../../../platform/mod.ts"
import { endOf, isOver, startOf } from "../dates.ts"
import { bodyOf, claimKey } from "../keys.ts"
import { type Claim, displayName, type Entity, type Issue, survivorOf, textIn } from "../model.ts"
import { predicates, truthClasses, typeOf } from "../ontology.ts"
import { isRule } from "../standing.ts"
import type { ClaimDraft, Ending, EntityDraft, Relation, Step } from "./steps.ts"

export interface Stamp {
  readonly project: string
  readonly now: string
  readonly mutation_id: string
}

type Entities = ReadonlyMap<string, Entity>

/** The stored entities and claims that a batch could touch, by key. */
export interface State {
  readonly entities: Entities
  readonly claims: ReadonlyMap<string, Claim>
}

export interface Outcome {
  /** Only those that differ from what is stored. */
  readonly entities: ReadonlyArray<Entity>
  readonly claims: ReadonlyArray<Claim>
  /** Keys of the claims that the batch states, changed or not, and of those that it ends. */
  readonly asserted: ReadonlyArray<string>
  readonly ended: ReadonlyArray<string>
  readonly issues: ReadonlyArray<Issue>
}

const redirected = <A extends Relation>(entities: Entities, relation: A): A => ({
  ...relation,
  subject_key: survivorOf(entities, relation.subject_key),
  object_key: survivorOf(entities, relation.object_key),
})

const displaces = ({ predicate, truth }: ClaimDraft | Claim): boolean =>
  predicates[predicate].singleValued === true && truthClasses[truth].strength === "deterministic"

/** The stored claims that `decide` must be given: by key, by subject and predicate, and by either end. */
export const claimsNeeded = (steps: ReadonlyArray<Step>, entities: Entities, project: string) => {
  const needed = { keys: [] as string[], relations: [] as Relation[], around: [] as string[] }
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

/** Equal field by field, in whatever order the fields stand. */
export const same = <A extends object>(a: A, b: A): boolean =>
  Struct.keys(a).every((field) => JSON.stringify(a[field]) === JSON.stringify(b[field]))

/** Claims by key and by either end, so that the time a batch takes does not grow with the square of its size. */
const claimsByEnd = (initial: Iterable<Claim>) => {
  const byKey = new Map<string, Claim>()
  const byEnd = new Map<string, Set<string>>()
  const put = (claim: Claim): void => {
    byKey.set(claim.claim_key, claim)
    for (const end of [claim.subject_key, claim.object_key])
      byEnd.set(end, (byEnd.get(end) ?? new Set<string>()).add(claim.claim_key))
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

const NEVER = "9999"

export const decide = (steps: ReadonlyArray<Step>, stored: State, { project, now, mutation_id }: Stamp): Outcome => {
  const entities = new Map(stored.entities)
  const claims = claimsByEnd(stored.claims.values())
  const asserted = new Set<string>()
  const ended = new Set<string>()
  const issues: Array<Issue> = []
  const report = (severity: Issue["severity"], { index }: Step, code: string, message: string) =>
    void issues.push({ code, message, severity, op_index: index })

  const revise = (next: Entity): void => {
    const known = entities.get(next.key)
    if (known && same(next, known)) return
    entities.set(next.key, { ...next, version: (stored.entities.get(next.key)?.version ?? 0) + 1, mutation_id })
  }

  const upsert = (draft: EntityDraft): void => {
    const key = survivorOf(entities, draft.key)
    const known = entities.get(key)
    const saysNothing = (draft.name ?? draft.summary ?? draft.description ?? draft.properties) === undefined
    if (saysNothing && known?.invalid_at === null) return
    revise({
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

  const end = (claim: Claim, { at = now, reason, successor }: Ending): void => {
    if ((endOf(claim, now) ?? NEVER) <= at) return
    const ending = { invalid_at: at, expired_at: now, superseded_by_object: successor ?? null }
    claims.put({ ...claim, ...ending, supersession_reason: reason, mutation_id })
    ended.add(claim.claim_key)
  }

  const alike = ({ subject_key, predicate }: Relation) =>
    claims.touching(subject_key).filter((claim) => claim.subject_key === subject_key && claim.predicate === predicate)

  /** Of a single-valued relation's sure values, each holds until the next begins, whatever order they were written in. */
  const displaceRivals = (claim: Claim): void => {
    const rivals = alike(claim).filter(
      (other) => other.environment === claim.environment && other.object_key !== claim.object_key,
    )
    const supersededBy = (winner: Claim) => ({
      at: startOf(winner, now),
      reason: "singleton_predicate",
      successor: winner.object_key,
    })
    for (const rival of rivals) {
      if (startOf(rival, now) <= startOf(claim, now)) end(rival, supersededBy(claim))
      else if (displaces(rival)) end(claims.get(claim.claim_key) ?? claim, supersededBy(rival))
    }
  }

  const write = ({ source, valid_at, observed_at, ...stated }: ClaimDraft): Claim => {
    const claim_key = claimKey(project, stated, source)
    const known = claims.get(claim_key)
    const holding = known && !isOver(known, now) ? known : undefined
    const claim: Claim = {
      claim_key,
      ...stated,
      description: stated.description ?? holding?.description ?? null,
      valid_at: valid_at ?? (holding ? startOf(holding, now) : now),
      invalid_at: holding?.invalid_at ?? null,
      observed_at: observed_at ?? now,
      created_at: known?.created_at ?? now,
      expired_at: holding?.expired_at ?? null,
      superseded_by_object: holding?.superseded_by_object ?? null,
      supersession_reason: holding?.supersession_reason ?? null,
      mutation_id,
    }
    asserted.add(claim_key)
    ended.delete(claim_key)
    // A replay on the same day is no news, and a later one renews the claim's freshness. A time that is given for a rule
    // always counts, since it decides which of two rules is the newer.
    const leeway = observed_at !== undefined && isRule(claim) ? 1 : DAY_MS
    const isRecent = known && Math.abs(Date.parse(claim.observed_at) - Date.parse(known.observed_at)) < leeway
    if (isRecent && same(known, { ...claim, observed_at: known.observed_at, mutation_id: known.mutation_id }))
      return known
    // True again after a gap: the earlier period stays, for reads of that time.
    if (known?.invalid_at && known.valid_at < known.invalid_at && known.invalid_at <= claim.valid_at) {
      const earlier = `${claim_key}~${Date.parse(known.valid_at)}`
      claims.put({ ...known, claim_key: earlier, mutation_id })
    }
    claims.put(claim)
    return claim
  }

  const existing = (step: Step, key: string, version?: number): Entity | undefined => {
    const entity = entities.get(survivorOf(entities, key))
    if (!entity) return report("error", step, "entity_not_found", `no entity has the key ${key}`)
    const actual = (stored.entities.get(entity.key) ?? entity).version
    if (version === undefined || version === actual) return entity
    return report("error", step, "entity_version_mismatch", `${key} is at version ${actual}, not ${version}`)
  }

  const endRelation = (step: Step, relation: Relation, ending: Ending): void => {
    const everywhere = alike(relation).filter(({ object_key }) => object_key === relation.object_key)
    const here = everywhere.filter(({ environment }) => environment === relation.environment)
    for (const claim of here) end(claim, ending)
    if (here.length > 0) return
    const elsewhere = unique(everywhere.map(({ environment }) => environment ?? "none"))
    const words = `${relation.subject_key} ${relation.predicate} ${relation.object_key}`
    const why = elsewhere.length > 0 ? `is known only with environment ${elsewhere.join(" or ")}` : "is not known"
    report("warning", step, "nothing_to_end", `${words} ${why}, so nothing ends`)
  }

  const merge = (step: Step, record: ClaimDraft, external_ids: Entity["properties"]): void => {
    const [loser, winner] = [existing(step, record.subject_key), existing(step, record.object_key)]
    if (!loser || !winner) return
    if (loser.key === winner.key) {
      report("warning", step, "already_merged", `${record.subject_key} and ${record.object_key} are already one`)
      return
    }
    const aliases = [winner.properties.aliases, loser.properties.aliases, bodyOf(loser.key), displayName(loser)].flat()
    revise({ ...loser, merged_into: winner.key })
    revise({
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
      if (moved.subject_key === moved.object_key) end(moved, { at: undefined, reason: "merged" })
    }
    write({ ...record, subject_key: loser.key, object_key: winner.key })
  }

  const take = (step: Step): void => {
    switch (step._tag) {
      case "Upsert":
        upsert(step.entity)
        break
      case "Assert": {
        const claim = write(redirected(entities, step.claim))
        if (displaces(claim)) displaceRivals(claim)
        break
      }
      case "EndRelation":
        endRelation(step, redirected(entities, step.relation), step.ending)
        break
      case "EndClaim": {
        const claim = claims.get(step.claim_key)
        if (claim) end(claim, step.ending)
        else report("error", step, "claim_not_found", `no claim has the key ${step.claim_key}`)
        break
      }
      case "EndEntity": {
        const entity = entities.get(survivorOf(entities, step.key))
        if (entity) revise({ ...entity, invalid_at: entity.invalid_at ?? step.ending.at ?? now })
        else report("warning", step, "nothing_to_end", `${step.key} is not known, so nothing ends`)
        for (const claim of entity ? claims.touching(entity.key) : []) end(claim, step.ending)
        break
      }
      case "Merge":
        merge(step, step.record, step.external_ids)
        break
      case "Patch":
        if (existing(step, step.entity.key, step.version)) upsert(step.entity)
        break
      case "Transition": {
        const entity = existing(step, step.key, step.version)
        const state = (entity && textIn(entity.properties, "lifecycle_state")) ?? step.from
        if (state !== step.from) report("error", step, "state_mismatch", `${step.key} is ${state}, not ${step.from}`)
        else if (entity) upsert({ key: entity.key, properties: { lifecycle_state: step.to } })
        break
      }
    }
  }

  for (const step of steps) take(step)
  return {
    entities: [...entities.values()].filter((entity) => entity !== stored.entities.get(entity.key)),
    claims: claims.all().filter((claim) => claim !== stored.claims.get(claim.claim_key)),
    asserted: [...asserted],
    ended: [...ended],
    issues,
  }
}
