// The terms that the search index holds for a claim or an entity.
import { bodyOf } from "../rules/keys.ts"
import { type Claim, displayName, type Entity, type Properties } from "../rules/model.ts"
import { type Document, documentOf, termsOf } from "./terms.ts"

/** Properties that classify or link, and so would match for the wrong reason. */
const UNSEARCHED = new Set([
  "record_id",
  "record_type",
  "occurred_at",
  "strength",
  "audience",
  "verification_status",
  "lifecycle_state",
  "supersedes",
])

const propertyTexts = (properties: Properties) =>
  Object.entries(properties).flatMap(([name, value]) =>
    UNSEARCHED.has(name) ? [] : [value].flat().flatMap((each) => (typeof each === "string" ? [each] : [])),
  )

/** Marks a document that is more than a key, so that those can be counted. No word gives this term. */
export const HAS_TEXT = "\u00b6"

/** One document of several texts, the first giving the title. A text that an earlier one holds counts once. */
const joined = (texts: ReadonlyArray<string | null | undefined>, keys: ReadonlyArray<string>): Document => {
  let whole = ""
  for (const text of texts) if (text && !whole.includes(text)) whole += `${text}\n`
  const { title, body } = documentOf(whole)
  const named = termsOf(keys.map(bodyOf).join(" ")).filter((term) => !title.includes(term) && !body.includes(term))
  return whole === "" ? { title: named, body } : { title, body: [...body, ...named, HAS_TEXT] }
}

/** What a claim is found by: its words, its scope, and the names in its keys. */
export const claimDocument = (claim: Claim): Document => {
  const { subject_key, predicate, object_key, description, environment, code_scope, properties } = claim
  const triple = `${bodyOf(subject_key)} ${predicate.replaceAll("_", " ")} ${bodyOf(object_key)}`
  return joined(
    [description ?? triple, ...propertyTexts(properties), ...Object.values(code_scope), environment],
    [subject_key, properties.project_wide ? "" : object_key],
  )
}

export const entityDocument = (entity: Entity): Document =>
  joined([displayName(entity), entity.summary, entity.description, ...propertyTexts(entity.properties)], [entity.key])

/** Whether an entity says anything that its key does not. */
export const hasText = ({ name, summary, description, properties }: Entity): boolean =>
  name !== null || summary !== null || description !== null || Object.keys(properties).length > 0
