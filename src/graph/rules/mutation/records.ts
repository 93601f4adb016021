// `orlop record`: a few words in, a mutation batch out.
import * as Either from "effect/Either"
import { command } from "../../../contract/mod.ts"
import { unique } from "../../../platform/mod.ts"
import { InvalidRecord } from "../../errors.ts"
import { isFailure } from "../../retrieval/ranking.ts"
import { repoKey, type Scope, serviceKey } from "../../retrieval/scope.ts"
import { digest, keyBodyFor } from "../keys.ts"
import { type Claim, cleanPath, type Properties, textIn } from "../model.ts"
import type { Predicate } from "../ontology.ts"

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
type RecordType = keyof typeof recordTypes

type Detail = (typeof recordTypes)[RecordType][number]
type ListDetail =
  "fix_steps" | "attempted_failed_fixes" | "reproduction_steps" | "alternatives_rejected" | "affects_refs"
type Details = {
  readonly [Name in Detail]?: (Name extends ListDetail ? ReadonlyArray<string> : string) | undefined
}

const NO_DEFAULT: { readonly [Type in RecordType]?: ReadonlyArray<Detail> } = {
  verification: ["target_ref", "outcome"],
  decision: ["rationale"],
}

export interface Note extends Details {
  readonly type: RecordType
  readonly summary: string
  readonly details?: string
  readonly scope: Scope
  readonly sources: ReadonlyArray<string>
  /** Of a fix that is for some commands only: what a program needs to tell which. Each has a bug of its own. */
  readonly remedy?: Properties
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
  /** Shared by the records that differ only in their details. Earlier releases stored a record under it. */
  readonly outline_id: string
  /** What it says of that entity. */
  readonly states: Statement
  readonly batch: Properties & { readonly operations: ReadonlyArray<Properties> }
}

export interface Statement extends Pick<Claim, "description" | "properties"> {
  readonly predicate: Predicate
  readonly name?: string
  readonly summary?: string
}

interface Placing {
  /** The usual key has other words, so the record's key is made of its own. */
  readonly isApart?: boolean
  /** The stored claim of the same record. */
  readonly duplicate?: Claim
}

type Fields = Properties & { readonly description: string; readonly extra?: Properties }

/** The details that make a record another one. The rest are labels, which a repeat may change, and links, which it adds. */
const WORDS = [
  "details",
  "title",
  "rationale",
  "alternatives_rejected",
  "prescription",
  "root_cause",
  "fix_steps",
  "reproduction_steps",
] as const

const flag = (detail: string) => `--${detail.replaceAll("_", "-")}`
const isGiven = (value: string | ReadonlyArray<string> | undefined) => value !== undefined && value.length > 0
const present = (fields: Properties): Properties =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && String(value) !== ""))
const paragraphs = (...texts: ReadonlyArray<string | undefined>): string =>
  unique(texts).filter(Boolean).join("\n").replaceAll("\r\n", "\n")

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

/** The batch that stores a record. The same record always gives the same claims, and no other record gives any of them. */
export const recordBatch = (
  note: Note,
  author: Author,
  { isApart = false, duplicate }: Placing = {},
): Either.Either<Recorded, InvalidRecord> => {
  const problem = detailProblems(note)
  if (problem) return Either.left(problem)
  const { type, summary, details, sources } = note
  const { path, environment, ...scope } = note.scope
  const outline = [type, summary, Object.entries(note.scope).sort(), sources, note.target_ref, note.outcome]
  const outline_id = `record:${digest(JSON.stringify([...outline, note.symptom_signature]))}`
  const words = WORDS.map((name) => paragraphs(...[note[name]].flat()))
  const held = (name: string) => textIn(duplicate?.properties ?? {}, name)
  const record_id =
    held("record_id") ?? (words.some(Boolean) ? `record:${digest(JSON.stringify([outline_id, words]))}` : outline_id)
  const target = scope.service ? serviceKey(scope.service) : repoKey(scope.repo ?? author.project)
  const project_wide = scope.service || scope.repo ? undefined : true

  const claim = (subject: unknown, predicate: Predicate, object: unknown, { extra, ...fields }: Fields) => ({
    op: "assert_claim",
    subject,
    predicate,
    object,
    environment,
    evidence: sources.length > 0 ? sources : [record_id],
    ...fields,
    extra: present({ record_id, record_type: type, ...extra }),
  })
  const placed = (subject: unknown, predicate: Predicate, fields: Fields) =>
    claim(subject, predicate, target, {
      ...fields,
      extra: { ...scope, file_path: path && cleanPath(path), project_wide, ...fields.extra },
    })
  const own = (usualKey: string) => (isApart ? `${usualKey}-${digest(JSON.stringify([summary, words]), 8)}` : usualKey)
  /** A repeat leaves the entity's text alone, which someone may have corrected. */
  const recorded = (
    { key, ...text }: { readonly key: string; readonly name?: string; readonly summary?: string },
    stating: (subject: unknown) => ReturnType<typeof claim>,
    { before = [], after = [] }: Readonly<Record<string, ReadonlyArray<Properties>>> = {},
  ) => {
    const statement = stating(duplicate ? key : { key, ...text })
    const { predicate, description, extra } = statement
    const created_by = duplicate?.created_by ?? { surface: author.surface, user: author.actor }
    return Either.right({
      record_id,
      entity_key: key,
      outline_id,
      states: { ...text, predicate, description, properties: extra },
      batch: { idempotency_key: record_id, created_by, operations: [...before, statement, ...after] },
    })
  }

  const symptom_signature = note.symptom_signature ?? summary
  const bug = `bug_pattern:${keyBodyFor(symptom_signature)}${note.remedy ? `-${digest(JSON.stringify(note.remedy), 8)}` : ""}`
  switch (type) {
    case "preference":
    case "policy": {
      const { prescription = summary } = note
      const extra = {
        policy_kind: note.policy_kind ?? held("policy_kind") ?? "convention",
        prescription,
        strength: note.strength ?? held("strength") ?? "soft",
        audience: scope.audience ?? note.audience ?? held("audience") ?? "team",
      }
      const fields = { truth: "preference", description: paragraphs(summary, prescription, details), extra }
      const key = own(`${type}:${keyBodyFor(prescription)}`)
      return recorded({ key, summary }, (rule) => placed(rule, "POLICY_APPLIES_TO", fields))
    }
    case "bug_pattern": {
      const description = paragraphs(summary, symptom_signature, details, ...(note.reproduction_steps ?? []))
      const extra = { symptom_signature, kind: note.kind ?? held("kind"), reproduction_steps: note.reproduction_steps }
      return recorded({ key: own(bug), summary }, (pattern) => placed(pattern, "REPRODUCES", { description, extra }))
    }
    case "fix": {
      const { fix_steps, root_cause, attempted_failed_fixes = [] } = note
      const fixKey = (text: string) => `fix:${digest(`${bug} ${text}`)}`
      const predicate = isFailure(note.verification_status) ? "ATTEMPTED_FIX_FAILED" : "RESOLVED"
      const extra = {
        fix_steps,
        root_cause,
        remedy: note.remedy,
        verification_status: note.verification_status ?? held("verification_status"),
      }
      return recorded(
        { key: own(fixKey(summary)), summary },
        (fix) => claim(fix, predicate, bug, { description: paragraphs(summary, details), extra }),
        {
          before: [placed(bug, "REPRODUCES", { description: symptom_signature, extra: { symptom_signature } })],
          after: attempted_failed_fixes.map((text) =>
            claim({ key: fixKey(text), summary: text }, "ATTEMPTED_FIX_FAILED", bug, { description: text }),
          ),
        },
      )
    }
    case "verification": {
      const description = paragraphs(summary, details)
      const fields = { truth: "timeline_event", description, extra: { outcome: note.outcome } }
      const key = own(`activity:verification:${digest(outline_id)}`)
      return recorded({ key, summary }, (check) => claim(check, "VERIFIED", note.target_ref, fields))
    }
    case "decision": {
      const { rationale, title = summary, alternatives_rejected = [], affects_refs = [] } = note
      const key = own(`decision:${digest(title)}`)
      const rejected = alternatives_rejected.map((alternative) => `Rejected: ${alternative}`)
      const description = paragraphs(summary, rationale, details, ...rejected)
      const fields = { truth: "user_decision", description, extra: { rationale, alternatives_rejected } }
      return recorded({ key, name: title }, (decision) => placed(decision, "DECIDED", fields), {
        after: affects_refs.map((ref) => claim(key, "AFFECTS", ref, { truth: "user_decision", description: summary })),
      })
    }
    default: {
      const key = own(`${type === "diagnostic_signal" ? "observation" : "document"}:${digest(`${type} ${summary}`)}`)
      const fields = { subgraph: "knowledge", description: paragraphs(summary, details) }
      return recorded({ key, name: note.title, summary }, (document) => placed(document, "RELATED_TO", fields))
    }
  }
}
