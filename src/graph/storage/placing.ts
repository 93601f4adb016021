// Where a record goes, given what memory holds already. It is a transaction's body.
import * as Effect from "effect/Effect"
import { wordingOf } from "../retrieval/statements.ts"
import { type Claim, type Entity, isRetired } from "../rules/model.ts"
import { type Author, type Note, type Recorded, recordBatch } from "../rules/mutation/records.ts"
import { findClaims, findEntities, valuesOf } from "./revisions.ts"

const statementsUnder = ({ entity_key, states }: Recorded, held: ReadonlyArray<Claim>) =>
  held.filter(
    ({ subject_key, predicate, properties }) =>
      subject_key === entity_key &&
      predicate === states.predicate &&
      // A fix only names its bug.
      !(predicate === "REPRODUCES" && properties.record_type === "fix"),
  )

const saysOtherwise = ({ states }: Recorded, entity: Entity | undefined): boolean =>
  entity !== undefined &&
  (isRetired(entity) ||
    (states.name !== undefined && entity.name !== states.name) ||
    (states.summary !== undefined && (entity.summary ?? states.summary) !== states.summary))

/** The record under its usual key or, where that has other words, under one of its own. */
export const placeRecord = Effect.fnUntraced(function* (project: string, note: Note, author: Author) {
  const [usual, apart] = [yield* recordBatch(note, author), yield* recordBatch(note, author, { isApart: true })]
  const [entity] = valuesOf(yield* findEntities({ project }, { keys: [usual.entity_key] }))
  if (!entity) return { ...usual, duplicate: undefined }

  const held = valuesOf(yield* findClaims({ project }, { subjects: [usual.entity_key, apart.entity_key] }))
  const isAlike = (claim: Claim) => wordingOf(claim) === wordingOf(usual.states)
  const duplicateIn = (recorded: Recorded) =>
    statementsUnder(recorded, held).find(
      (claim) => isAlike(claim) && [recorded.record_id, recorded.outline_id].includes(`${claim.properties.record_id}`),
    )
  // Of a record's words, only its title is not in its claim.
  const repeated = isRetired(entity) ? undefined : duplicateIn(usual)
  const isRepeat =
    repeated !== undefined &&
    (repeated.properties.record_id === usual.record_id || entity.name === (usual.states.name ?? null))
  const isApart =
    statementsUnder(apart, held).length > 0 ||
    (!isRepeat && (saysOtherwise(usual, entity) || !statementsUnder(usual, held).every(isAlike)))
  const duplicate = duplicateIn(isApart ? apart : usual)
  return { ...(yield* recordBatch(note, author, { isApart, duplicate })), duplicate }
})
