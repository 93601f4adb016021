// Checks of the fields that several operations share. Each reports what is wrong and carries on, so that one pass finds every problem.

import * as Predicates from "effect/Predicate"
import { didYouMean, nearMatches } from "../../../contract/mod.ts"
import { isoTime, keysOf, unique } from "../../../platform/mod.ts"
import { isEntityKey, KEY_RULE } from "../keys.ts"
import { type Properties, textIn } from "../model.ts"
import {
  allows,
  authorities,
  endpointText,
  entityTypes,
  isNameIn,
  type Predicate,
  predicates,
  prefixOf,
  subgraphs,
  type Truth,
  truthClasses,
  typeOf,
} from "../ontology.ts"
import type { Header, Op, Ref } from "./payload.ts"
import type { ClaimDraft, EntityDraft } from "./steps.ts"

/** One operation under inspection. */
export interface Check {
  readonly op: Op
  readonly header: Header
  readonly error: (code: string, message: string) => undefined
  readonly warn: (code: string, message: string) => undefined
}

/** One of a table's names, in any letter case. */
export const oneOf = <Name extends string>(
  { error }: Pick<Check, "error">,
  table: Readonly<Record<Name, unknown>>,
  given: string,
  [code, noun]: readonly [code: string, noun: string],
): Name | undefined => {
  if (isNameIn(table, given)) return given
  const names = keysOf(table)
  const known = names.find((name) => name.toLowerCase() === given.trim().toLowerCase())
  if (known) return known
  const help = didYouMean(nearMatches(given, names, 1)) || `; use one of ${names.join(", ")}`
  return error(code, `"${given.slice(0, 80)}" is not ${noun}${help}`)
}

export const entityIn = (check: Check, field: string, ref: Ref | undefined): EntityDraft | undefined => {
  const key = ref?.key?.trim()
  if (!ref || !key) return check.error(field === "object" ? "missing_object" : "missing_entity", `${field} needs a key`)
  if (!isEntityKey(key)) return check.error("invalid_key", `the key of ${field} ${KEY_RULE}`)
  const type = ref.type && oneOf(check, entityTypes, ref.type, ["unknown_entity_type", "an entity type"])
  if (type && type !== typeOf(key)) {
    return check.error("key_prefix_mismatch", `the key of a ${type} starts with ${prefixOf(type)}:, unlike ${key}`)
  }
  return { key, name: ref.name, summary: ref.summary, description: ref.description, properties: ref.properties }
}

export const predicateIn = (check: Check): Predicate | undefined =>
  check.op.predicate === undefined
    ? check.error("missing_predicate", "predicate is missing")
    : oneOf(check, predicates, check.op.predicate, ["unknown_predicate", "a predicate"])

const ISO_8601 = /^([1-9]\d{3}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i

/** A time without an offset is in UTC, so that a file means the same on every machine. */
export const instantOf = (text: string): string | undefined => {
  const [, day, clock = "00:00", offset = "Z"] = ISO_8601.exec(text.trim()) ?? []
  const instant = Date.parse(`${day}T${clock}${offset.toUpperCase().replace(/^[+-]\d\d$/, "$&:00")}`)
  if (Number.isNaN(instant)) return undefined
  const iso = isoTime(instant)
  // `Date` takes 31 April for 1 May.
  const exists = iso === text || isoTime(Date.parse(`${day}`)).startsWith(`${day}`)
  return exists && /^\d/.test(iso) ? iso : undefined
}

export const timeIn = (
  { op, error }: Check,
  field: "valid_from" | "valid_until" | "observed_at" | "occurred_at",
): string | undefined => {
  const text = op[field]
  if (text === undefined) return undefined
  return (
    instantOf(text) ??
    error("bad_timestamp", `${field} "${text.slice(0, 40)}" is not an ISO 8601 time, such as 2026-05-31T14:00Z`)
  )
}

export const environmentIn = ({ op }: Check): string | null => op.environment?.trim().toLowerCase() ?? null

export const reasonIn = (check: Check, severity: "error" | "warn"): string | null =>
  check.op.reason ?? check[severity]("missing_reason", "give a reason, for whoever reads the history") ?? null

const SCOPE_FIELDS = ["language", "framework", "repo", "service", "file_path", "audience", "environment"]
const CARRIED_FIELDS = [
  "policy_kind",
  "prescription",
  "strength",
  "audience",
  "symptom_signature",
  "error_signature",
  "fix_steps",
  "verification_status",
  "resolution_status",
  "change_kind",
  "ticket_key",
  "pr_number",
  "freshness",
  "sync_status",
]

/** For each name, the value in the first source that has one. */
const firstOf = (names: ReadonlyArray<string>, sources: ReadonlyArray<unknown>): ReadonlyArray<[string, unknown]> => {
  const bags = sources.filter(Predicates.isRecord)
  if (bags.length === 0) return []
  return names.flatMap((name) => {
    const value = bags.find((bag) => bag[name] !== undefined && bag[name] !== null)?.[name]
    return value === undefined ? [] : [[name, value]]
  })
}

const textsOf = (entries: ReadonlyArray<[string, unknown]>): Record<string, string> =>
  Object.fromEntries(entries.flatMap(([name, value]) => (typeof value === "string" && value ? [[name, value]] : [])))

const occurrenceIn = (bag: unknown): string | undefined =>
  Predicates.isRecord(bag) && typeof bag.occurred_at === "string" ? instantOf(bag.occurred_at) : undefined

type Drafter = (subject: EntityDraft, predicate: Predicate, object: EntityDraft, properties?: Properties) => ClaimDraft

/** Checks what an operation says of all its claims, and gives the function that drafts each. */
export const drafterIn = (check: Check, usualTruth: Truth = "agent_claim"): Drafter => {
  const { op, header, error, warn } = check
  const truth = (op.truth && oneOf(check, truthClasses, op.truth, ["bad_truth_class", "a truth class"])) || usualTruth
  // Potpie takes any name here, so an unknown one gives way to the predicate's own.
  const subgraph =
    op.subgraph &&
    oneOf({ error: warn }, subgraphs, op.subgraph, ["unknown_subgraph", "a subgraph, so the predicate's own is used"])
  const confidence = op.confidence ?? 1
  if (!(confidence >= 0 && confidence <= 1)) error("bad_confidence", `confidence ${confidence} is not from 0 to 1`)

  const evidence = (op.evidence ?? []).map(({ source_ref, authority, metadata }) => {
    const known = authority && oneOf(check, authorities, authority, ["bad_authority", "an authority"])
    return { source_ref: source_ref.trim(), ...(known ? { authority: known } : {}), ...(metadata && { metadata }) }
  })
  if (truthClasses[truth].needsEvidence) {
    if (evidence.length === 0) error("missing_evidence", `a claim that is ${truth} needs evidence`)
    else if (evidence.every(({ authority }) => authority !== undefined && authorities[authority] === "weak")) {
      warn("weak_evidence", `only an agent's observation backs this ${truth}`)
    }
  }

  const valid_at = timeIn(check, "valid_from") ?? timeIn(check, "occurred_at")
  const valid_until = timeIn(check, "valid_until") ?? null
  if (valid_at && valid_until && valid_until < valid_at) error("bad_timestamp", "valid_until is before valid_from")
  const observed_at = timeIn(check, "observed_at")
  const created_by = textsOf(Object.entries(header.created_by ?? {}))
  // Two records may cite one source and say different things of one relation, so neither replaces the other.
  const origins = [evidence[0]?.source_ref ?? header.idempotency_key, textIn(op.extra ?? {}, "record_id")]
  const source = unique(origins.filter(Boolean)).join(" ") || undefined

  return (subject, predicate, object, properties) => {
    if (!allows(predicate, subject.key, object.key)) {
      const { from, to } = predicates[predicate]
      const found = `${typeOf(subject.key)} (${subject.key}) to ${typeOf(object.key)} (${object.key})`
      error("invalid_endpoints", `${predicate} links ${endpointText(from)} to ${endpointText(to)}; not ${found}`)
    }
    const described = [op.extra?.code_scope, op.extra, subject.properties?.code_scope, subject.properties]
    return {
      subject_key: subject.key,
      predicate,
      object_key: object.key,
      subgraph: subgraph || predicates[predicate].subgraph,
      truth,
      confidence,
      description: op.description ?? null,
      environment: environmentIn(check),
      code_scope: textsOf(firstOf(SCOPE_FIELDS, described)),
      evidence,
      source_system: created_by.surface ?? "agent",
      created_by,
      properties: {
        ...Object.fromEntries(firstOf(CARRIED_FIELDS, [op.extra, subject.properties, object.properties])),
        ...op.extra,
        ...properties,
      },
      valid_at: valid_at ?? [op.extra, subject.properties, object.properties].map(occurrenceIn).find(Boolean),
      valid_until,
      observed_at,
      source,
    }
  }
}
