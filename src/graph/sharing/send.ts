// The revisions that a clone has and the remote lacks.
import * as Effect from "effect/Effect"
import type { Redact } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { redactJson } from "../operations/redaction.ts"
import { claimKeyIn } from "../rules/keys.ts"
import type { Revision } from "../rules/model.ts"
import { loadHead } from "../storage/heads.ts"
import { distinctRevisions, findClaims, findEntities, loadHistory, type Revisions } from "../storage/revisions.ts"

/** Which revisions are unsent: all after `cursor`, and those of `pending`. */
export interface Outbox {
  readonly cursor: number
  readonly pending: ReadonlyArray<number>
}

export const unsentIds = (project: string, { cursor, pending }: Outbox): Query<ReadonlyArray<number>> =>
  Effect.map(loadHead(project), ({ last_id }) => [
    ...pending,
    ...Array.from({ length: Math.max(0, last_id - cursor) }, (_, at) => cursor + at + 1),
  ])

export const unsentRevisions = (project: string, outbox: Outbox): Query<Revisions> =>
  Effect.flatMap(unsentIds(project, outbox), (ids) => loadHistory(project, { ids }, { ids }))

/** The keys of those that have been replaced since. */
const replacedKeys = <A>(revisions: ReadonlyArray<Revision<A>>, keyOf: (value: A) => string) =>
  revisions.flatMap(({ replaced_at, value }) => (replaced_at === null ? [] : keyOf(value)))

/**
 * What is unsent, and the outbox that is left once the remote has it. The last record of a key is the one that holds,
 * so a revision that lost a merge is followed by the one that won.
 */
export const outgoing = Effect.fnUntraced(function* (project: string, outbox: Outbox, redact: Redact) {
  const unsent = yield* unsentRevisions(project, outbox)
  const entities = yield* findEntities({ project }, { keys: replacedKeys(unsent.entities, ({ key }) => key) })
  const claims = yield* findClaims({ project }, { keys: replacedKeys(unsent.claims, ({ claim_key }) => claim_key) })
  const inOrder = <A>(revisions: ReadonlyArray<Revision<A>>) =>
    distinctRevisions(revisions).toSorted((a, b) => a.id - b.id)
  const records = [
    ...inOrder([...unsent.entities, ...entities]).map(({ recorded_at: at, value }) => {
      return { kind: "entity", at, value: redactJson(redact, value) }
    }),
    ...inOrder([...unsent.claims, ...claims]).map(({ recorded_at: at, value }) => {
      const claim_key = claimKeyIn("", value.claim_key)
      return { kind: "claim", at, value: redactJson(redact, { ...value, claim_key }) }
    }),
  ]
  return {
    records,
    emptied: { cursor: (yield* loadHead(project)).last_id, pending: [] } satisfies Outbox,
  }
})
