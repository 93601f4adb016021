// Rebuilding what derives from the stored entities and claims. Each function is a transaction's body.

import * as Effect from "effect/Effect"
import type { Ids, Query } from "../../store/mod.ts"
import { displayName, type Entity, firstLine, type Revision } from "../rules/model.ts"
import { predicates, typeOf } from "../rules/ontology.ts"
import { isWaiting } from "../rules/standing.ts"
import { deleteRevisions } from "../storage/erasures.ts"
import { beginChange } from "../storage/heads.ts"
import { indexRevisions, insertRevisions, recordChanges } from "../storage/recording.ts"
import { findClaims, loadHistory } from "../storage/revisions.ts"
import { claimPages, driftedClaimIds, entityPages, idPages } from "../storage/scan.ts"
import { SearchIndex } from "../storage/search-index.ts"

/** Indexes a project that has nothing in the search index, mends its look-up columns, and counts its revisions. */
const fillIndex = Effect.fnUntraced(function* (project: string) {
  const drifted = yield* driftedClaimIds(project)
  const rewritten = yield* findClaims({ project, history: true }, { ids: drifted })
  yield* deleteRevisions(project, drifted)
  let count = rewritten.length
  for (const ids of yield* idPages(project)) {
    const page = yield* loadHistory(project, { ids }, { ids })
    count += page.entities.length + page.claims.length
    yield* indexRevisions(project, page)
  }
  yield* insertRevisions(project, { entities: [], claims: rewritten })
  return count
})

/** Builds a project's search index and look-up columns anew, and counts the revisions indexed. */
export const reindex = (project: string): Query<number, never, SearchIndex> =>
  Effect.flatMap(SearchIndex, ({ erase }) => Effect.zipRight(erase(project, "all"), fillIndex(project)))

/** The same for a whole store, which must have no projects but these. */
export const reindexStore = (projects: ReadonlyArray<string>): Query<unknown, never, SearchIndex> =>
  Effect.flatMap(SearchIndex, ({ clear }) => Effect.zipRight(clear, Effect.forEach(projects, fillIndex)))

const reviseEntities = Effect.fnUntraced(function* (
  project: string,
  changesTo: (entity: Entity) => Partial<Entity> | false,
) {
  const { head, now, mutation_id } = yield* beginChange(project)
  const revised: Array<Revision<Entity>> = []
  yield* entityPages({ project }, (page) => {
    for (const { value, ...revision } of page) {
      const changes = changesTo(value)
      if (changes)
        revised.push({ ...revision, value: { ...value, ...changes, version: value.version + 1, mutation_id } })
    }
  })
  const changes = { entities: revised.map(({ value }) => value), claims: [], replacing: revised.map(({ id }) => id) }
  yield* recordChanges(project, head, now, changes)
  return revised.length
})

/** Gives each entity that has no text the first line of a claim about it. */
export const summarise = Effect.fnUntraced(function* (project: string) {
  const lines = new Map<string, string>()
  yield* claimPages({ project }, (page) => {
    for (const { value: claim } of page) {
      const isAboutSubject = predicates[claim.predicate].placed || typeOf(claim.subject_key) === "Fix"
      if (isAboutSubject && claim.description && !claim.invalid_at && !isWaiting(claim))
        lines.set(claim.subject_key, firstLine(claim.description))
    }
  })
  return yield* reviseEntities(project, (entity) => {
    const summary = lines.get(entity.key)
    return summary !== undefined && displayName(entity) === undefined && { summary }
  })
})

/** Gives each entity the type that its key says. */
export const relabel = (project: string): Query<number, never, SearchIndex | Ids> =>
  reviseEntities(project, ({ key, type }) => type !== typeOf(key) && { type: typeOf(key) })
