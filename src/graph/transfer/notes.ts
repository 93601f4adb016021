// The memories of another tool, each a text under a name. It is a transaction's body.
import * as Effect from "effect/Effect"
import { groupBy, loadRedact, oneLine, truncate, unique } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { erasureHashes } from "../rules/keys.ts"
import { recordBatch } from "../rules/mutation/records.ts"
import * as Plans from "../storage/committing.ts"
import { loadErasures } from "../storage/erasures.ts"
import { findClaims, valuesOf } from "../storage/revisions.ts"

interface NamedText {
  readonly key: string
  readonly value: string
}

const SUMMARY_LENGTH = 300

/**
 * Records each as a note, and ends the note that an earlier import made under the same name. A text that was imported
 * before is not taken again, even if it has since been retracted or forgotten. Gives how many were new.
 */
export const importNotes = Effect.fnUntraced(function* (
  project: { readonly id: string; readonly name: string },
  tool: string,
  notes: ReadonlyArray<NamedText>,
) {
  const [redact, { actor }] = [yield* loadRedact, yield* Caller]
  const author = { project: project.name, actor: actor.name, surface: "import" }
  const prefix = `${tool}:memory:`
  const stored = valuesOf(yield* findClaims({ project: project.id }, { mentioning: [prefix] }))
  const bySource = groupBy(stored, ({ evidence }) => evidence[0]?.source_ref)
  const erased = new Set((yield* loadErasures(project.id)).map(({ key_hash }) => key_hash))
  let added = 0
  for (const { key, value } of new Map(notes.map((note) => [note.key, note])).values()) {
    const [name, details] = [oneLine(redact(key)), redact(value).trim()]
    const source = `${prefix}${name}`
    const summary = truncate(oneLine(details), SUMMARY_LENGTH)
    const told = { summary, details: details === summary ? undefined : details, scope: {}, sources: [source] }
    const { record_id, entity_key, batch } = yield* recordBatch({ type: "workflow", ...told }, author, {
      isApart: true,
    })
    const earlier = bySource.get(source) ?? []
    if (earlier.some(({ properties }) => properties.record_id === record_id)) continue
    if (erased.size > 0) {
      const keys = [entity_key, ...(yield* Plans.preview(project.id, batch)).diff.claim_keys]
      if (keys.flatMap(erasureHashes).some((hash) => erased.has(hash))) continue
    }
    const endings = unique(earlier.flatMap(({ claim_key, invalid_at }) => (invalid_at === null ? claim_key : []))).map(
      (claim_key) => ({ op: "retract_claim", claim_key, reason: `changed in ${tool}` }),
    )
    const operations = [...endings, ...batch.operations]
    yield* Plans.applyOrRefuse(project.id, { ...batch, operations }, actor.name)
    added++
  }
  return added
})
