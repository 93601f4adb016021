// Proposing and committing. Each function here is the body of one write transaction, so a plan is applied whole, and once.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { HOUR_MS, isoTime } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { Ids } from "../../store/mod.ts"
import { PlanNotFound } from "../errors.ts"
import { hasText } from "../retrieval/searchable.ts"
import { type Conflict, type Issue, isError, type Revision } from "../rules/model.ts"
import { claimsNeeded, decide, type Outcome } from "../rules/mutation/decide.ts"
import { type Diff, hasExpired, isOpen, type Plan, readyStatusFor, refusalOf } from "../rules/mutation/plan.ts"
import { entityKeysIn } from "../rules/mutation/steps.ts"
import { type Batch, validate } from "../rules/mutation/validate.ts"
import { WHOLE_GRAPH } from "../rules/ontology.ts"
import { isWaiting } from "../rules/standing.ts"
import { guardAccepted, review } from "../standing/review.ts"
import { countMemory } from "./counts.ts"
import { beginChange } from "./heads.ts"
import { findPlan, findPlans, type StoredPlan, savePlan } from "./plans.ts"
import { recordChanges } from "./recording.ts"
import { claimsAround, entitiesIn, findClaims, loadEntities } from "./revisions.ts"

/** What a batch would do to memory as it is now. */
const simulate = Effect.fnUntraced(function* (project: string, batch: Batch) {
  const { head, now, mutation_id } = yield* beginChange(project)

  const storedEntities = yield* loadEntities({ project }, entityKeysIn(batch.steps))
  const entities = entitiesIn(storedEntities)
  const { keys, relations, around } = claimsNeeded(batch.steps, entities, project)
  const subjects = relations.map(({ subject_key }) => subject_key)
  const found = [
    ...(yield* findClaims({ project }, { keys })),
    ...(yield* findClaims({ project }, { subjects, predicates: relations.map(({ predicate }) => predicate) })),
    ...(yield* claimsAround({ project }, around)),
  ]
  const storedClaims = new Map(found.map((revision) => [revision.value.claim_key, revision]))
  const claims = new Map(found.map(({ value }) => [value.claim_key, value]))
  const decided = decide(batch.steps, { entities, claims }, { project, now, mutation_id })
  const { changesAccepted, ...reviewed } = yield* review(project, now, decided)
  const outcome = { ...decided, ...reviewed }

  const replacedEntities = outcome.entities.flatMap(({ key }) => storedEntities.get(key) ?? [])
  const replacedClaims = outcome.claims.flatMap(({ claim_key }) => storedClaims.get(claim_key) ?? [])
  const versions =
    WHOLE_GRAPH in batch.expectedVersions
      ? { ...head.versions, [WHOLE_GRAPH]: (yield* countMemory(project, now)).claims }
      : head.versions
  return { head, now, mutation_id, versions, outcome, replacedEntities, replacedClaims, changesAccepted }
})

type Simulation = Effect.Effect.Success<ReturnType<typeof simulate>>

/** Versions that the batch itself expects, and whatever it would overwrite that was recorded after `basis`. */
const conflictsOf = (batch: Batch, simulation: Simulation, basis: number): ReadonlyArray<Conflict> => {
  const since = (key: string, { id }: Revision<unknown>) => (id > basis ? [{ key, expected: basis, actual: id }] : [])
  return [
    ...Object.entries(batch.expectedVersions)
      .map(([key, expected]) => ({ key, expected, actual: simulation.versions[key] ?? 0 }))
      .filter(({ expected, actual }) => expected !== actual),
    ...simulation.replacedEntities
      .filter(({ value }) => hasText(value) || value.version > 1)
      .flatMap((revision) => since(revision.value.key, revision)),
    ...simulation.replacedClaims.flatMap((revision) => since(revision.value.claim_key, revision)),
  ]
}

const diffOf = ({ entities, claims, asserted, ended }: Outcome): Diff => {
  const stated = new Set(asserted)
  return {
    entity_upserts: entities.length,
    edge_upserts: claims.filter(({ claim_key }) => stated.has(claim_key)).length,
    edge_deletes: 0,
    invalidations: ended.length + entities.filter(({ invalid_at }) => invalid_at !== null).length,
    claims_asserted: asserted.length,
    claims_retracted: ended.length,
    claim_keys: asserted,
    retracted_claim_keys: ended,
  }
}

interface PlanOptions {
  readonly ttlMs?: number
  readonly approvedBy?: string
  /** The index of the batch's first operation, where it is part of a file. */
  readonly firstIndex?: number
  /** Marks the plan once it is committed. A later batch with the same mark is not applied again. */
  readonly digest?: string
}

const draft = Effect.fnUntraced(function* (
  project: string,
  raw: unknown,
  { ttlMs = HOUR_MS, firstIndex }: PlanOptions,
) {
  const batch = validate(raw, firstIndex)
  const simulation = yield* simulate(project, batch)
  const { head, now, outcome } = simulation
  const issues = [...batch.issues, ...outcome.issues].sort((a, b) => (a.op_index ?? -1) - (b.op_index ?? -1))
  const conflicts = conflictsOf(batch, simulation, head.last_id)
  const plan: Plan = {
    plan_id: `mutation-plan:${yield* (yield* Ids).hex(12)}`,
    status: issues.some(isError) ? "invalid" : conflicts.length > 0 ? "conflict" : readyStatusFor(batch.risk),
    risk: batch.risk,
    issues,
    conflicts,
    diff: diffOf(outcome),
    created_by: (yield* Caller).actor.name,
    created_at: now,
    expires_at: isoTime(Date.parse(now) + ttlMs),
    approved_by: null,
    committed_at: null,
    mutation_id: null,
  }
  const stored: StoredPlan = { plan, basis: head.last_id, batch: raw, digest: null }
  return { stored, simulation }
})

const keep = (project: string, stored: StoredPlan) => Effect.as(savePlan(project, stored), stored.plan)

const waitingIn = ({ claims, asserted }: Outcome): ReadonlyArray<Issue> => {
  const message = `an agent's rules and decisions are briefed once a person accepts them: \`${command`graph rules --waiting`}\``
  return claims.some((claim) => isWaiting(claim) && asserted.includes(claim.claim_key))
    ? [{ code: "waits_for_a_person", message, severity: "warning", op_index: null }]
    : []
}

/** Writes what was simulated, if the plan is open and has the approval that it needs. */
const carryOut = Effect.fnUntraced(function* (
  project: string,
  stored: StoredPlan,
  simulation: Simulation,
  { approvedBy, digest }: PlanOptions,
) {
  if (!isOpen(stored.plan) || (stored.plan.risk !== "low" && approvedBy === undefined)) {
    return yield* keep(project, stored)
  }
  const { head, now, mutation_id, outcome, replacedEntities, replacedClaims } = simulation
  yield* guardAccepted(simulation.changesAccepted)
  const replacing = [...replacedEntities, ...replacedClaims].map(({ id }) => id)
  yield* recordChanges(project, head, now, { ...outcome, replacing })
  const plan: Plan = {
    ...stored.plan,
    status: "committed",
    issues: [...stored.plan.issues.filter(({ code }) => code !== "approval_required"), ...waitingIn(outcome)],
    diff: diffOf(outcome),
    approved_by: approvedBy ?? null,
    committed_at: now,
    mutation_id,
  }
  return yield* keep(project, { ...stored, plan, digest: digest ?? null })
})

/** The plan that a batch would make. Nothing is stored. */
export const preview = (project: string, batch: unknown) =>
  Effect.map(draft(project, batch, {}), ({ stored }) => stored.plan)

/** Stores a plan, even an invalid one, and leaves the graph alone. The batch must have been through `redactBatch`. */
export const propose = (project: string, batch: unknown, options: PlanOptions = {}) =>
  Effect.flatMap(draft(project, batch, options), ({ stored }) => keep(project, stored))

/** Proposes and commits at once. The plan's status says whether it was applied. The batch must have been redacted. */
export const apply = (project: string, batch: unknown, options: PlanOptions = {}) =>
  Effect.flatMap(draft(project, batch, options), ({ stored, simulation }) =>
    carryOut(project, stored, simulation, options),
  )

/** As `apply`, but a plan that was not committed is an error. */
export const applyOrRefuse = (project: string, batch: unknown, approvedBy: string) =>
  Effect.filterOrFail(apply(project, batch, { approvedBy }), ({ status }) => status === "committed", refusalOf)

export const requirePlan = Effect.fnUntraced(function* (project: string, id: string) {
  const stored = yield* findPlan(project, "id", id.includes(":") ? id : `mutation-plan:${id}`)
  if (stored) return stored
  const recent = (yield* findPlans(project, (sql) => sql`status <> 'committed'`, 50)).map(({ plan }) => plan.plan_id)
  return yield* new PlanNotFound({
    message: `this project has no plan ${id}${didYouMean(nearMatches(id, recent, 1))}`,
    hint: command`graph history`,
  })
})

/** Applies a stored plan. The plan's status says whether it was; one that is already committed gives its first receipt. */
export const commit = Effect.fnUntraced(function* (project: string, id: string, options: PlanOptions = {}) {
  const stored = yield* requirePlan(project, id)
  const { plan } = stored
  const becomes = (changes: Partial<Plan>) => keep(project, { ...stored, plan: { ...plan, ...changes } })
  const outcome = (result: Plan) => ({ plan: result, already_committed: plan.status === "committed" })
  if (!isOpen(plan)) return outcome(plan)
  if (hasExpired(plan, yield* Clock.currentTimeMillis)) return outcome(yield* becomes({ status: "expired" }))

  const batch = validate(stored.batch)
  const simulation = yield* simulate(project, batch)
  const conflicts = conflictsOf(batch, simulation, stored.basis)
  const errors = simulation.outcome.issues.filter(isError)
  return outcome(
    conflicts.length + errors.length > 0
      ? yield* becomes({ status: "conflict", conflicts, issues: [...plan.issues, ...errors] })
      : yield* carryOut(project, stored, simulation, options),
  )
})
