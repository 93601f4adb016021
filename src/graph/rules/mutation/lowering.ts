// What each of the ten operations needs, and the actions that it comes down to.
import { bodyOf, digest } from "../keys.ts"
import { entityTypes, type MutationOp, type Predicate, typeOf } from "../ontology.ts"
import { type Check, drafterIn, entityIn, environmentIn, instantOf, predicateIn, reasonIn, timeIn } from "./fields.ts"
import type { Action, Ending, EntityDraft } from "./steps.ts"

type Lowering = (check: Check) => ReadonlyArray<Action> | undefined

const upsert = (entity: EntityDraft): Action => ({ _tag: "Upsert", entity })

const requireDescription = ({ op, warn }: Check): void => {
  if (op.description === undefined) warn("missing_description", "add a description in the words of a future search")
}

const upsertEntity: Lowering = (check) => {
  const subject = entityIn(check, "subject", check.op.subject)
  return subject && [upsert({ ...subject, description: subject.description ?? check.op.description })]
}

const objectIn = (check: Check): EntityDraft | undefined => {
  const { object, value } = check.op
  if (value === undefined) return entityIn(check, "object", object)
  if (object) return check.error("ambiguous_object", "give an object or a value, not both")
  return { key: `observation:${digest(value)}`, summary: value }
}

const assertClaim: Lowering = (check) => {
  const [subject, predicate, object] = [
    entityIn(check, "subject", check.op.subject),
    predicateIn(check),
    objectIn(check),
  ]
  const draft = drafterIn(check)
  requireDescription(check)
  if (!subject || !predicate || !object) return undefined
  return [upsert(subject), upsert(object), { _tag: "Assert", claim: draft(subject, predicate, object) }]
}

const appendEvent: Lowering = (check) => {
  const { op, error } = check
  const verb = op.verb ?? error("missing_verb", "verb is missing: say what happened, such as merged or deployed")
  const occurred_at = instantOf(op.occurred_at ?? "")
  const draft = drafterIn(check, "timeline_event")
  requireDescription(check)
  const named = op.subject
    ? entityIn(check, "subject", op.subject)
    : { key: `activity:${digest(`${verb}:${op.occurred_at ?? ""}:${op.description ?? ""}`)}` }
  const actor = op.actor && entityIn(check, "actor", op.actor)
  const targets = (op.targets ?? []).flatMap((ref) => entityIn(check, "a target", ref) ?? [])
  const mentions = (op.mentions ?? []).flatMap((ref) => entityIn(check, "a mention", ref) ?? [])
  if (!named) return undefined
  if (typeOf(named.key) !== "Activity")
    return error("invalid_endpoints", `an event is an Activity, unlike ${named.key}`)
  if (!op.actor && !op.targets?.length && !op.mentions?.length) {
    check.warn("unlinked_event", "with no actor, target or mention the event is in no timeline")
  }

  const event = { verb, ...(occurred_at && { occurred_at }) }
  const activity = { ...named, summary: named.summary ?? op.description, properties: { ...named.properties, ...event } }
  const link = (subject: EntityDraft, predicate: Predicate, object: EntityDraft): Action => ({
    _tag: "Assert",
    claim: draft(subject, predicate, object, event),
  })
  return [
    ...[activity, ...(actor ? [actor] : []), ...targets, ...mentions].map(upsert),
    ...(actor ? [link(actor, "PERFORMED", activity)] : []),
    ...targets.map((target) => link(activity, "TOUCHED", target)),
    ...mentions.map((mentioned) => link(activity, "MENTIONS", mentioned)),
  ]
}

const relationIn = (check: Check) => {
  const { op } = check
  const [subject, predicate] = [entityIn(check, "subject", op.subject), predicateIn(check)]
  const object = objectIn(check)
  if (!subject || !predicate || !object) return undefined
  const relation = { subject_key: subject.key, predicate, object_key: object.key, environment: environmentIn(check) }
  return { subject, relation }
}

const endingIn = (check: Check): Ending => ({ at: timeIn(check, "valid_until"), reason: reasonIn(check, "warn") })

const endRelation: Lowering = (check) => {
  const [named, ending] = [relationIn(check), endingIn(check)]
  return named && [{ _tag: "EndRelation", relation: named.relation, ending }]
}

const retractClaim: Lowering = (check) => {
  const { claim_key, predicate, object, value } = check.op
  if (claim_key !== undefined) return [{ _tag: "EndClaim", claim_key, ending: endingIn(check) }]
  if (predicate !== undefined || object !== undefined || value !== undefined) return endRelation(check)
  const [subject, ending] = [entityIn(check, "subject", check.op.subject), endingIn(check)]
  return subject && [{ _tag: "EndEntity", key: subject.key, ending }]
}

const supersedeClaim: Lowering = (check) => {
  const named = relationIn(check)
  const successor = entityIn(check, "superseded_by", check.op.superseded_by)
  const reason = reasonIn(check, "error")
  const draft = drafterIn(check)
  requireDescription(check)
  if (!named || !successor) return undefined
  const { subject, relation } = named
  const claim = draft(subject, relation.predicate, successor, { supersedes: relation.object_key })
  return [
    upsert(subject),
    upsert(successor),
    { _tag: "EndRelation", relation, ending: { at: claim.valid_at, reason, successor: successor.key } },
    { _tag: "Assert", claim },
  ]
}

const mergeEntities: Lowering = (check) => {
  const { op, error } = check
  const [loser, winner] = [entityIn(check, "subject", op.subject), entityIn(check, "object", op.object)]
  const reason = reasonIn(check, "error")
  const external_ids = op.external_ids ?? {}
  if (Object.keys(external_ids).length === 0) {
    error("missing_external_ids", "external_ids must say what shows that the two are the same")
  }
  const draft = drafterIn(check)
  if (!loser || !winner) return undefined
  if (loser.key === winner.key) return error("self_merge", `${loser.key} cannot be merged into itself`)
  if (typeOf(loser.key) !== typeOf(winner.key)) {
    return error("merge_type_mismatch", `a ${typeOf(loser.key)} cannot be merged into a ${typeOf(winner.key)}`)
  }
  const record = draft(loser, "RELATED_TO", winner, { merge_record: true, reason })
  return [upsert(winner), { _tag: "Merge", record, external_ids }]
}

const versionIn = ({ op, warn }: Check): number | undefined =>
  op.expected_entity_version ??
  warn(
    "missing_expected_entity_version",
    "without expected_entity_version this may overwrite a change you have not seen",
  )

const PATCHABLE = ["name", "title", "summary", "description"]

const patchEntity: Lowering = (check) => {
  const { op, error } = check
  const subject = entityIn(check, "subject", op.subject)
  const changes = Object.entries(op.patch ?? {})
  if (changes.length === 0) error("missing_patch", `patch must change one of ${PATCHABLE.join(", ")}`)
  const texts: Record<string, string> = {}
  for (const [field, value] of changes) {
    if (!PATCHABLE.includes(field))
      error("patch_field_not_allowed", `a patch may change ${PATCHABLE.join(", ")}; not ${field}`)
    else if (typeof value === "string") texts[field] = value
    else error("invalid_mutation_payload", `patch.${field} must be text`)
  }
  const { name, title, summary, description } = texts
  if (description !== undefined && (description.trim().length < 40 || description.trim().split(/\s+/).length < 6)) {
    error("weak_description", "a description needs at least 40 characters and 6 words to be found again")
  }
  const properties = title === undefined ? undefined : { title }
  const version = versionIn(check)
  return subject && [{ _tag: "Patch", entity: { key: subject.key, name, summary, description, properties }, version }]
}

const transitionState: Lowering = (check) => {
  const { op, error } = check
  const subject = entityIn(check, "subject", op.subject)
  const lifecycle = subject && entityTypes[typeOf(subject.key)].lifecycle
  if (subject && !lifecycle) error("lifecycle_not_declared", `a ${typeOf(subject.key)} has no lifecycle`)
  const stateIn = (field: "from_state" | "to_state") => {
    const state = op[field]?.trim().toLowerCase()
    if (state === undefined) return error(`missing_${field}`, `${field} is missing`)
    if (!lifecycle || Object.hasOwn(lifecycle, state)) return state
    return error(`invalid_${field}`, `${field} must be one of ${Object.keys(lifecycle).join(", ")}`)
  }
  const [from, to, reason, version] = [
    stateIn("from_state"),
    stateIn("to_state"),
    reasonIn(check, "error"),
    versionIn(check),
  ]
  const draft = drafterIn(check, "timeline_event")
  if (!subject || !lifecycle || !from || !to) return undefined
  const next = lifecycle[from] ?? []
  if (!next.includes(to)) {
    return error("invalid_state_transition", `${from} leads to ${next.join(" or ") || "no other state"}, not to ${to}`)
  }
  const summary = `${subject.key} went from ${from} to ${to}: ${reason}`
  const event = { verb: "transitioned" }
  const activity = { key: `activity:transition:${digest(`${bodyOf(subject.key)}:${summary}`)}`, properties: event }
  const logged = draft(activity, "MENTIONS", subject, event)
  return [
    { _tag: "Transition", key: subject.key, from, to, version },
    upsert(activity),
    { _tag: "Assert", claim: { ...logged, description: logged.description ?? summary } },
  ]
}

export const lowerings: Readonly<Record<MutationOp, Lowering>> = {
  upsert_entity: upsertEntity,
  link_entities: assertClaim,
  assert_claim: assertClaim,
  append_event: appendEvent,
  end_relation_validity: endRelation,
  retract_claim: retractClaim,
  supersede_claim: supersedeClaim,
  merge_duplicate_entities: mergeEntities,
  patch_entity: patchEntity,
  transition_state: transitionState,
}
