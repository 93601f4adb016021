// Erasing for good: the one change that history does not keep.

import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { CallerIsAgent } from "../../contract/mod.ts"
import { unique } from "../../platform/mod.ts"
import { FORGOTTEN, withoutQuotations } from "../../project/mod.ts"
import { bodyOf, erasureHashes, isClaimKey } from "../rules/keys.ts"
import { type Claim, type Entity, endsOf, firstLine, type Properties, type Revision, textIn } from "../rules/model.ts"
import { isOpen } from "../rules/mutation/plan.ts"
import { type EntityType, typeOf } from "../rules/ontology.ts"
import { STANDING } from "../rules/standing.ts"
import { acceptedAmong, guardAccepted } from "../standing/review.ts"
import { deleteRevisions, type Erasure, logErasure, wipe } from "./erasures.ts"
import { bumped, loadHead, saveHead, timeAfter } from "./heads.ts"
import * as Inbox from "./inbox.ts"
import { findPlans, savePlan } from "./plans.ts"
import { presentIn } from "./reading.ts"
import { insertRevisions } from "./recording.ts"
import { claimsAround, findClaims, findEntities, type Revisions, valuesOf } from "./revisions.ts"
import { claimPages, entityPages } from "./scan.ts"
import { SearchIndex } from "./search-index.ts"

/** Entities that exist only to carry a claim's words, and go with their last claim. */
const CARRIERS: ReadonlyArray<EntityType> = [
  "BugPattern",
  "Fix",
  "Preference",
  "Policy",
  "Decision",
  "Activity",
  "Document",
  "Observation",
]

const keysIn = (claims: ReadonlyArray<Revision<Claim>>) => unique(valuesOf(claims).flatMap(endsOf))

/** A key, and the keys that were merged into it. */
const withMergedKeys = Effect.fnUntraced(function* (project: string, key: string) {
  const names = new Set([key])
  for (const name of names) {
    const mentioning = valuesOf(yield* findEntities({ project }, { mentioning: name }))
    for (const entity of mentioning) if (entity.merged_into === name) names.add(entity.key)
  }
  return [...names]
})

/**
 * Every revision that forgetting a key erases. An entity takes its claims with it, and the rest of any record that
 * made it. Entities that only carried the erased claims go too.
 */
export const doomedBy = Effect.fnUntraced(function* (
  project: string,
  key: string,
): Effect.fn.Return<Revisions, SqlError, SqlClient> {
  const everything = { project, history: true }
  const named = isClaimKey(key) ? [] : yield* withMergedKeys(project, key)
  const own = isClaimKey(key) ? yield* findClaims(everything, { keys: [key] }) : yield* claimsAround(everything, named)
  const records = new Set(
    valuesOf(own).flatMap(
      ({ subject_key, properties }) => (named.includes(subject_key) && textIn(properties, "record_id")) || [],
    ),
  )
  const carriers = (claims: typeof own) => keysIn(claims).filter((end) => CARRIERS.includes(typeOf(end)))
  // The earlier periods of a claim have its subject, whatever kind of entity that is.
  const ends = isClaimKey(key) ? valuesOf(own).map(({ subject_key }) => subject_key) : carriers(own)
  const siblings = (yield* claimsAround(everything, ends)).filter(({ value }) =>
    isClaimKey(key) ? value.claim_key.startsWith(`${key}~`) : records.has(textIn(value.properties, "record_id") ?? ""),
  )
  const keys = new Set([...own, ...siblings].map(({ value }) => value.claim_key))
  const claims = yield* findClaims(everything, { keys: [...keys] })

  const loose = carriers(claims)
  const held = new Set(
    keysIn((yield* claimsAround(everything, loose)).filter(({ value }) => !keys.has(value.claim_key))),
  )
  const entities = yield* findEntities(everything, { keys: [...named, ...loose.filter((end) => !held.has(end))] })
  return { entities, claims }
})

const textsOf = (value: Claim | Entity): ReadonlyArray<string> => {
  const own = "claim_key" in value ? [value.description] : [value.name, value.summary, value.description]
  return own.flatMap((text) => (text ? [text, firstLine(text)] : []))
}

const textsIn = ({ entities, claims }: Revisions) => [...valuesOf(entities), ...valuesOf(claims)].flatMap(textsOf)

/** Replaces erased keys wherever they stand as a word, and the given texts where they stand alone. */
const scrubber = (keys: ReadonlySet<string>, texts: ReadonlySet<string>) => {
  const text = (value: string): string =>
    keys.has(value) || texts.has(value)
      ? FORGOTTEN
      : value.replace(/[^\s"'`(),;]+/g, (word) =>
          keys.has(word) || keys.has(word.replace(/[.:!?]$/, "")) ? FORGOTTEN : word,
        )
  const json = (value: unknown): unknown => {
    if (typeof value === "string") return text(value)
    if (typeof value !== "object" || value === null) return value
    return Array.isArray(value) ? value.map(json) : fields({ ...value })
  }
  const fields = (bag: Properties): Properties =>
    Object.fromEntries(Object.entries(bag).map(([name, each]) => [name, json(each)]))
  return {
    text,
    fields,
    maybe: (value: string | null) => value && text(value),
    finds: (value: unknown) => JSON.stringify(json(value)) !== JSON.stringify(value),
  }
}

/** The revisions that stay but speak of what goes, rewritten without it. */
const survivorsOf = Effect.fnUntraced(function* (
  project: string,
  doomed: Revisions,
  keys: ReadonlySet<string>,
  texts: ReadonlySet<string>,
) {
  const ofKeys = scrubber(keys, new Set())
  const aliases = doomed.entities.flatMap(({ value }) => (value.merged_into ? bodyOf(value.key) : []))
  const ofTexts = scrubber(keys, new Set([...texts, ...aliases]))
  const neighbours = new Set(keysIn(doomed.claims))
  const keepIfChanged = <A>(kept: Array<Revision<A>>, revision: Revision<A>, changes: Partial<A>) => {
    const value = { ...revision.value, ...changes }
    if (JSON.stringify(value) !== JSON.stringify(revision.value)) kept.push({ ...revision, value })
  }
  const survivors: { entities: Array<Revision<Entity>>; claims: Array<Revision<Claim>> } = { entities: [], claims: [] }
  yield* claimPages({ project, history: true }, (page) => {
    for (const revision of page.filter(({ value }) => !keys.has(value.claim_key))) {
      const { description, properties, superseded_by_object, supersession_reason } = revision.value
      keepIfChanged(survivors.claims, revision, {
        description: ofKeys.maybe(description),
        properties: ofKeys.fields(properties),
        superseded_by_object: ofKeys.maybe(superseded_by_object),
        supersession_reason: ofKeys.maybe(supersession_reason),
      })
    }
  })
  yield* entityPages({ project, history: true }, (page) => {
    for (const revision of page.filter(({ value }) => !keys.has(value.key))) {
      const { key, name, summary, description, properties } = revision.value
      const { maybe, fields } = neighbours.has(key) ? ofTexts : ofKeys
      const kept = (text: string | null) => (maybe(text) === FORGOTTEN ? null : maybe(text))
      keepIfChanged(survivors.entities, revision, {
        name: kept(name),
        summary: kept(summary),
        description: kept(description),
        properties: fields(properties),
      })
    }
  })
  return survivors
})

/** Takes the keys and texts out of plans, and gives the ids of those that held any. An open one is abandoned. */
const scrubPlans = Effect.fnUntraced(function* (
  project: string,
  keys: ReadonlySet<string>,
  texts: ReadonlySet<string>,
) {
  const { text, finds } = scrubber(keys, texts)
  const kept = (claimKeys: ReadonlyArray<string>) => claimKeys.filter((key) => !keys.has(key))
  const touched = new Set<string>()
  for (const stored of yield* findPlans(project, (sql) => sql`1 = 1`)) {
    const { plan, batch } = stored
    const { claim_keys, retracted_claim_keys } = plan.diff
    const wasApplied = plan.status === "committed"
    // A closed plan has no batch left to show whether its keys name what is erased.
    if ((wasApplied || isOpen(plan)) && !finds([plan, batch])) continue
    touched.add(plan.plan_id)
    const diff = {
      ...plan.diff,
      claim_keys: wasApplied ? kept(claim_keys) : [],
      retracted_claim_keys: wasApplied ? kept(retracted_claim_keys) : [],
    }
    const issues = plan.issues.map((issue) => ({ ...issue, message: text(issue.message) }))
    yield* savePlan(project, {
      ...stored,
      plan: { ...plan, status: isOpen(plan) ? "abandoned" : plan.status, diff, issues, conflicts: [] },
    })
  }
  return touched
})

/** An erased item stays, empty, so that a repeat of it is still known. */
export const emptied = (item: Inbox.Item): Inbox.Item => ({
  ...item,
  summary: FORGOTTEN,
  details: null,
  evidence: [],
  source_refs: [],
  mutation: null,
  reason: null,
  status: Inbox.isOpen(item) ? "closed" : item.status,
})

/** Erases the doomed revisions from the graph, its index, plans and the inbox. */
const erase = Effect.fnUntraced(function* (project: string, doomed: Revisions) {
  const keys = new Set([
    ...doomed.entities.map(({ value }) => value.key),
    ...doomed.claims.map(({ value }) => value.claim_key),
  ])
  const texts = new Set(textsIn(doomed))
  const survivors = yield* survivorsOf(project, doomed, keys, texts)
  const ids = [doomed, survivors].flatMap(({ entities, claims }) => [...entities, ...claims].map(({ id }) => id))
  yield* deleteRevisions(project, ids)
  yield* (yield* SearchIndex).erase(project, ids)
  yield* insertRevisions(project, survivors)

  const plans = yield* scrubPlans(project, keys, texts)
  const { finds } = scrubber(keys, texts)
  for (const item of yield* Inbox.list(project)) {
    if (!finds(item) && !plans.has(item.plan_id ?? "")) continue
    yield* Inbox.save(project, emptied(item))
  }
  const head = yield* loadHead(project)
  yield* saveHead(project, {
    ...head,
    recorded_at: yield* timeAfter(head),
    versions: bumped(head.versions, new Set(doomed.claims.map(({ value }) => value.subgraph))),
  })
})

const countsOf = ({ entities, claims }: Revisions) => ({
  entities: new Set(entities.map(({ value }) => value.key)).size,
  claims: new Set(claims.map(({ value }) => value.claim_key)).size,
})

const quotableIn = (doomed: Revisions) => [...textsIn(doomed), ...doomed.entities.map(({ value }) => value.key)]

/** What some keys doom, where their erasure is logged already or by the caller. */
export const doomedKeys = (project: string, keys: ReadonlyArray<string>) =>
  Effect.map(
    Effect.forEach(keys, (key) => doomedBy(project, key)),
    (all) => ({
      texts: all.flatMap(quotableIn),
      // Read again, since one key may take the carriers of another with it.
      erase: Effect.forEach(keys, (key) => Effect.flatMap(doomedBy(project, key), (doomed) => erase(project, doomed))),
    }),
  )

/** What a key dooms, if anything, for `eraseForGood`. Erasing it logs who did so and why. */
export const doomedKey = (project: string, key: string, { actor, reason }: Pick<Erasure, "actor" | "reason">) =>
  Effect.map(doomedBy(project, key), (doomed) => {
    const counts = countsOf(doomed)
    if (counts.entities + counts.claims === 0) return undefined
    const texts = quotableIn(doomed)
    const erasing = Effect.gen(function* () {
      yield* erase(project, doomed)
      yield* logErasure(project, {
        key_hash: erasureHashes(key)[0],
        erased_at: (yield* presentIn(project)).asOf,
        actor,
        reason: withoutQuotations(texts)(reason.replaceAll(key, FORGOTTEN)),
        ...counts,
      })
      return counts
    })
    return { texts, erase: erasing }
  })

/** All of a project's memory, for `eraseForGood`. */
export const doomedMemory = Effect.fnUntraced(function* (project: string) {
  const texts = new Set<string>()
  const note = (page: ReadonlyArray<Revision<Claim | Entity>>) => {
    for (const text of valuesOf(page).flatMap(textsOf)) texts.add(text)
  }
  yield* claimPages({ project, history: true }, note)
  yield* entityPages({ project, history: true }, note)
  const items = (yield* Inbox.list(project)).flatMap(({ summary, details }) => [summary, details ?? ""])
  return { texts: [...texts, ...items], erase: wipe(project) }
})

/** Turns away an agent that would erase an accepted rule or decision with this key, or with all of the project's memory. */
export const guardErasing = Effect.fnUntraced(function* (project: string, key?: string) {
  if (!(yield* CallerIsAgent)) return
  const keys =
    key === undefined ? undefined : (yield* doomedBy(project, key)).claims.map(({ value }) => value.claim_key)
  const doomed = valuesOf(yield* findClaims({ project }, { keys, predicates: STANDING }))
  yield* guardAccepted(acceptedAmong(doomed, (yield* presentIn(project)).asOf))
})
