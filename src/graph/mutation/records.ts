// `orlop record`: a few words in, a mutation batch out.
import * as Either from "effect/Either"
import { command, unique } from "../../contract/mod.ts"
import { InvalidRecord } from "../errors.ts"
import { digest, keyBodyFor } from "../keys.ts"
import { cleanPath, type Properties } from "../model.ts"
import { isFailure } from "../retrieval/ranking.ts"
import { repoKey, type Scope, serviceKey } from "../retrieval/scope.ts"

const RULE = ["policy_kind", "prescription", "strength", "audience"] as const
const NOTE = ["title"] as const

/** Each type of record, and the details that it takes beside `details`. */
export const recordTypes = {
  fix: ["symptom_signature", "fix_steps", "root_cause", "verification_status", "attempted_failed_fixes"],
  bug_pattern: ["kind", "symptom_signature", "reproduction_steps"],
  verification: ["target_ref", "outcome"],
  decision: ["rationale", "title", "alternatives_rejected", "affects_refs"],
  preference: RULE,
  policy: RULE,
  investigation: NOTE,
  workflow: NOTE,
  feature_note: NOTE,
  service_note: NOTE,
  runbook_note: NOTE,
  integration_note: NOTE,
  incident_summary: NOTE,
  doc_reference: NOTE,
  diagnostic_signal: NOTE,
} as const
export type RecordType = keyof typeof recordTypes

type Detail = (typeof recordTypes)[RecordType][number]
type ListDetail =
  "fix_steps" | "attempted_failed_fixes" | "reproduction_steps" | "alternatives_rejected" | "affects_refs"
export type Details = {
  readonly [Name in Detail]?: (Name extends ListDetail ? ReadonlyArray<string> : string) | undefined
}

const NO_DEFAULT: { readonly [Type in RecordType]?: ReadonlyArray<Detail> } = {
  verification: ["target_ref", "outcome"],
  decision: ["rationale"],
}

export interface Note extends Details {
  readonly type: RecordType
  readonly summary: string
  readonly details?: string | undefined
  readonly scope: Scope
  readonly sources: ReadonlyArray<string>
}

export interface Author {
  /** The project's name. A record with no service or repository applies to all of it. */
  readonly project: string
  readonly actor: string
  readonly surface: string
}

export interface Recorded {
  readonly record_id: string
  /** The entity that the record is about. */
  readonly entity_key: string
  readonly batch: Properties
}

const flag = (detail: string): string => `--${detail.replaceAll("_", "-")}`
const isGiven = (value: string | ReadonlyArray<string> | undefined): boolean => value !== undefined && value.length > 0
const present = (fields: Properties): Properties =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && String(value) !== ""))
const paragraphs = (...texts: ReadonlyArray<string | undefined>): string => unique(texts).filter(Boolean).join("\n")

const detailProblems = (note: Note): InvalidRecord | undefined => {
  const own: ReadonlyArray<Detail> = recordTypes[note.type]
  const absent = (NO_DEFAULT[note.type] ?? []).filter((detail) => !isGiven(note[detail])).map(flag)
  const foreign = unique(Object.values(recordTypes).flat()).filter((each) => !own.includes(each) && isGiven(note[each]))
  if (absent.length + foreign.length === 0) return undefined
  return new InvalidRecord({
    message:
      absent.length > 0
        ? `a ${note.type} needs ${absent.join(" and ")}`
        : `a ${note.type} does not take ${foreign.map(flag).join(" or ")}; it takes ${[...own, "details"].map(flag).join(", ")}`,
    missing: absent.length > 0 ? absent : undefined,
    hint: command`record --help`,
  })
}

/** The batch that stores a record. The same record always gives the same claims. */
export const recordBatch = (note: Note, author: Author): Either.Either<Recorded, InvalidRecord> => {
  const problem = detailProblems(note)
  if (problem) return Either.left(problem)
  const { type, summary, details, sources } = note
  const { path, environment, ...scope } = note.scope
  const identity = [type, summary, Object.entries(note.scope).sort(), sources, note.target_ref, note.outcome]
  const record_id = `record:${digest(JSON.stringify([...identity, note.symptom_signature]))}`
  const target = scope.service ? serviceKey(scope.service) : repoKey(scope.repo ?? author.project)
  const project_wide = scope.service || scope.repo ? undefined : true

  const claim = (
    subject: unknown,
    predicate: string,
    object: unknown,
    { extra, ...fields }: Properties & { extra?: Properties },
  ) => ({
    op: "assert_claim",
    subject,
    predicate,
    object,
    environment,
    evidence: sources.length > 0 ? sources : [record_id],
    ...fields,
    extra: present({ record_id, record_type: type, ...extra }),
  })
  const placed = (subject: unknown, predicate: string, fields: Properties & { extra?: Properties }) =>
    claim(subject, predicate, target, {
      ...fields,
      extra: { ...scope, file_path: path && cleanPath(path), project_wide, ...fields.extra },
    })
  const recorded = (entity_key: string, operations: ReadonlyArray<unknown>) =>
    Either.right({
      record_id,
      entity_key,
      batch: { idempotency_key: record_id, created_by: { surface: author.surface, user: author.actor }, operations },
    })

  const symptom_signature = note.symptom_signature ?? summary
  const bug = `bug_pattern:${keyBodyFor(symptom_signature)}`
  switch (type) {
    case "preference":
    case "policy": {
      const { policy_kind = "convention", prescription = summary, strength = "soft", audience = "team" } = note
      const key = `${type}:${keyBodyFor(prescription)}`
      const description = paragraphs(summary, prescription, details)
      const extra = { policy_kind, prescription, strength, audience: scope.audience ?? audience }
      return recorded(key, [placed({ key, summary }, "POLICY_APPLIES_TO", { truth: "preference", description, extra })])
    }
    case "bug_pattern": {
      const description = paragraphs(summary, symptom_signature, details, ...(note.reproduction_steps ?? []))
      const extra = { symptom_signature, kind: note.kind, reproduction_steps: note.reproduction_steps }
      return recorded(bug, [placed({ key: bug, summary }, "REPRODUCES", { description, extra })])
    }
    case "fix": {
      const { fix_steps, root_cause, verification_status, attempted_failed_fixes = [] } = note
      const fix = (text: string) => ({ key: `fix:${digest(`${bug} ${text}`)}`, summary: text })
      return recorded(fix(summary).key, [
        placed(bug, "REPRODUCES", { description: symptom_signature, extra: { symptom_signature } }),
        claim(fix(summary), isFailure(verification_status) ? "ATTEMPTED_FIX_FAILED" : "RESOLVED", bug, {
          description: paragraphs(summary, details),
          extra: { fix_steps, root_cause, verification_status },
        }),
        ...attempted_failed_fixes.map((text) => claim(fix(text), "ATTEMPTED_FIX_FAILED", bug, { description: text })),
      ])
    }
    case "verification": {
      const key = `activity:verification:${digest(record_id)}`
      const fields = {
        truth: "timeline_event",
        description: paragraphs(summary, details),
        extra: { outcome: note.outcome },
      }
      return recorded(key, [claim({ key, summary }, "VERIFIED", note.target_ref, fields)])
    }
    case "decision": {
      const { rationale, title = summary, alternatives_rejected = [], affects_refs = [] } = note
      const key = `decision:${digest(title)}`
      const rejected = alternatives_rejected.map((alternative) => `Rejected: ${alternative}`)
      const description = paragraphs(summary, rationale, details, ...rejected)
      return recorded(key, [
        placed({ key, name: title }, "DECIDED", {
          truth: "user_decision",
          description,
          extra: { rationale, alternatives_rejected },
        }),
        ...affects_refs.map((ref) => claim(key, "AFFECTS", ref, { truth: "user_decision", description: summary })),
      ])
    }
    default: {
      const key = `${type === "diagnostic_signal" ? "observation" : "document"}:${digest(`${type} ${summary}`)}`
      const fields = { subgraph: "knowledge", description: paragraphs(summary, details) }
      return recorded(key, [placed({ key, name: note.title, summary }, "RELATED_TO", fields)])
    }
  }
}
