// Writing revisions, with their look-up columns and search terms.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { fnv1a } from "../../platform/mod.ts"
import { insertAll, type NewRow } from "../../store/mod.ts"
import { claimDocument, entityDocument } from "../retrieval/searchable.ts"
import { endOf, startOf } from "../rules/dates.ts"
import { signatureHash } from "../rules/keys.ts"
import { type Claim, type Entity, pathOf, type Revision, signatureOf } from "../rules/model.ts"
import { isPattern } from "../rules/scope-paths.ts"
import { encodeClaim, encodeEntity } from "./bodies.ts"
import { bumped, type Head, saveHead } from "./heads.ts"
import { findClaims, findEntities, type Revisions } from "./revisions.ts"
import { SearchIndex } from "./search-index.ts"
import { isAmong } from "./sql.ts"

/** The columns that repeat parts of a claim so that it can be looked up. */
export const lookupColumns = (claim: Claim, recordedAt: string) => {
  const [signature, path] = [signatureOf(claim), pathOf(claim)]
  const { claim_key, subject_key, predicate, object_key, subgraph } = claim
  return {
    // Claim keys are long, and an index of this number is a fifth the size.
    key_number: fnv1a(claim_key),
    subject_key,
    predicate,
    object_key,
    subgraph,
    valid_at: startOf(claim, recordedAt),
    invalid_at: endOf(claim, recordedAt),
    signature: signature === undefined ? null : signatureHash(signature),
    // Patterns share one entry, which every look-up by path reads.
    path: path !== undefined && isPattern(path) ? "*" : (path ?? null),
  }
}

export const indexRevisions = Effect.fnUntraced(function* (project: string, { entities, claims }: Revisions) {
  const documents = [
    ...entities.map(({ id, value }) => [id, entityDocument(value)] as const),
    ...claims.map(({ id, value }) => [id, claimDocument(value)] as const),
  ].sort(([a], [b]) => a - b)
  yield* (yield* SearchIndex).add(project, documents)
})

export const insertRevisions = Effect.fnUntraced(function* (project: string, revisions: Revisions) {
  const { entities, claims } = revisions
  const row = ({ id, recorded_at, replaced_at }: Revision<unknown>, body: string, lookups: NewRow) => ({
    project_id: project,
    id,
    recorded_at,
    replaced_at,
    body,
    ...lookups,
  })
  yield* insertAll(
    "graph_entities",
    entities.map((each) => row(each, encodeEntity(each.value), Struct.pick(each.value, "key", "type"))),
  )
  yield* insertAll(
    "graph_claims",
    claims.map((each) => row(each, encodeClaim(each.value), lookupColumns(each.value, each.recorded_at))),
  )
  yield* indexRevisions(project, revisions)
})

/** New states of entities and claims, and the ids of the revisions that they replace. */
interface Changes {
  readonly entities: ReadonlyArray<Entity>
  readonly claims: ReadonlyArray<Claim>
  readonly replacing: ReadonlyArray<number>
}

const markReplaced = Effect.fnUntraced(function* (project: string, now: string, ids: ReadonlyArray<number>) {
  if (ids.length === 0) return
  const sql = yield* SqlClient
  for (const table of ["graph_entities", "graph_claims"])
    yield* sql`update ${sql(table)} set replaced_at = ${now} where project_id = ${project} and ${isAmong(sql, "id", ids)}`
})

/** A revision that was replaced under a wrong, later date would be known at the same time as the new one. */
const closeLaterRevisions = Effect.fnUntraced(function* (project: string, now: string, { entities, claims }: Changes) {
  const everything = { project, history: true }
  const earlier = [
    ...(yield* findEntities(everything, { keys: entities.map(({ key }) => key) })),
    ...(yield* findClaims(everything, { keys: claims.map(({ claim_key }) => claim_key) })),
  ]
  const later = earlier.flatMap(({ id, replaced_at }) => ((replaced_at ?? now) > now ? id : []))
  yield* markReplaced(project, now, later)
})

/** Records changes as of `now`, and gives the new head. Of several states of one key, the last holds. */
export const recordChanges = Effect.fnUntraced(function* (project: string, head: Head, now: string, changes: Changes) {
  const { entities, claims, replacing } = changes
  if (entities.length + claims.length === 0) return head
  yield* markReplaced(project, now, replacing)
  if (head.recorded_at > now && replacing.length > 0) yield* closeLaterRevisions(project, now, changes)
  let last_id = head.last_id
  const numbered = <A>(values: ReadonlyArray<A>, keyOf: (value: A) => string): ReadonlyArray<Revision<A>> => {
    const lastOf = new Map(values.map((value, at) => [keyOf(value), at]))
    return values.map((value, at) => {
      return { id: ++last_id, recorded_at: now, replaced_at: lastOf.get(keyOf(value)) === at ? null : now, value }
    })
  }
  yield* insertRevisions(project, {
    entities: numbered(entities, ({ key }) => key),
    claims: numbered(claims, ({ claim_key }) => claim_key),
  })
  const versions = bumped(head.versions, new Set(claims.map(({ subgraph }) => subgraph)))
  const next = { last_id, recorded_at: head.recorded_at > now ? head.recorded_at : now, versions }
  yield* saveHead(project, next)
  return next
})
