// A lesson is an inbox item of the kind `lesson`, whose ready mutation records a fix or a rule.

import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { NonBlank } from "../../contract/mod.ts"
import { Inbox, type Note, recordBatch } from "../../graph/mod.ts"
import { StringOrNull, Strings, truncate } from "../../platform/mod.ts"
import { LEARNED } from "../nudges/lookups.ts"

export const LESSON = "lesson"

const Line = NonBlank.pipe(Schema.maxLength(2000))
const Lines = Schema.Array(Line).pipe(Schema.maxItems(10))

const Fix = Schema.Struct({
  kind: Schema.Literal("fix"),
  signature: Line,
  /** The lines of the output that gave the cause. */
  lines: Lines,
  command: Line,
  fix: Line,
  /** In the agent's own words. */
  cause: Schema.optional(Line),
  steps: Lines,
})
export type Fix = typeof Fix.Type

const Rule = Schema.Struct({
  kind: Schema.Literal("rule"),
  rule: Line,
  /** Identifies a rule that a model worded, since it may word it otherwise next time. */
  turn: Schema.optional(Line),
})

/** Something that one place in one transcript teaches. */
export const Candidate = Schema.Struct({
  teaches: Schema.Union(Fix, Rule),
  session: Line,
  /** Names the place. A candidate that was seen before counts once. */
  place: Line,
  steps: Schema.Tuple(Schema.Int, Schema.Int),
})
export type Candidate = typeof Candidate.Type

export const Lesson = Schema.Struct({
  id: Schema.String,
  summary: Schema.String,
  project: Schema.String,
  kind: Schema.Literal("fix", "rule"),
  status: Schema.Literal("waiting", "accepted", "rejected"),
  /** The error that a fix is offered for. */
  signature: StringOrNull,
  /** All that an agent would be told, and what it was learned from. */
  details: Schema.String,
  /** The bug or preference that it is in memory, once accepted. */
  entity_key: StringOrNull,
  occurrences: Schema.Number,
  sessions: Strings,
  evidence: Strings,
  settled_at: StringOrNull,
})
export type Lesson = typeof Lesson.Type

const detailsOf = ({ command, lines, fix, cause, steps }: Fix): string =>
  [
    `failed: ${command}`,
    ...lines.map((line) => `  ${line}`),
    ...(cause ? [`cause: ${cause}`] : []),
    `fix: ${fix}`,
    ...steps.map((step) => `  ${step}`),
  ].join("\n")

const noteOf = (teaches: Candidate["teaches"]): Omit<Note, "scope" | "sources"> =>
  teaches.kind === "rule"
    ? { type: "preference", summary: teaches.rule, strength: "strong" }
    : {
        type: "fix",
        summary: teaches.fix,
        details: [teaches.cause, teaches.command, ...teaches.lines].filter(Boolean).join("\n"),
        symptom_signature: teaches.signature,
        root_cause: teaches.cause,
        fix_steps: teaches.steps,
        verification_status: "verified",
      }

/** The same error, or the same rule, is one item however often it is found. */
export const inboxItemOf = (
  { teaches, session, place, steps: [first, last] }: Candidate,
  author: { readonly project: string; readonly actor: string },
): Inbox.NewItem => {
  const sources = [`session:${session}#${place}`]
  const recorded = recordBatch({ ...noteOf(teaches), scope: {}, sources }, { ...author, surface: LEARNED })
  return {
    kind: LESSON,
    created_by: author.actor,
    source_refs: sources,
    evidence: [`session ${session}, ${first === last ? `step ${first}` : `steps ${first} to ${last}`}`],
    mutation: Either.getOrThrow(recorded).batch,
    ...(teaches.kind === "rule"
      ? {
          summary: teaches.rule,
          subgraph: "decisions",
          dedupe_key: `lesson rule ${teaches.turn ?? teaches.rule.toLowerCase()}`,
        }
      : {
          summary: `${truncate(teaches.signature, 120)} → ${teaches.fix}`,
          details: detailsOf(teaches),
          subgraph: "debugging",
          dedupe_key: `lesson fix ${teaches.signature}`,
        }),
  }
}

/** The first claim of a lesson's mutation says what it is about. */
const Leading = Schema.Struct({
  operations: Schema.NonEmptyArray(
    Schema.Struct({
      subject: Schema.Union(Schema.String, Schema.Struct({ key: Schema.String })),
      extra: Schema.Struct({ symptom_signature: Schema.optional(Schema.String) }),
    }),
  ),
})

export const lessonOf = (item: Inbox.Item, project: string): Lesson => {
  const lead = Option.getOrUndefined(Schema.decodeUnknownOption(Leading)(item.mutation))?.operations[0]
  return {
    id: item.id,
    summary: item.summary,
    project,
    kind: item.subgraph === "debugging" ? "fix" : "rule",
    status: Inbox.isOpen(item) ? "waiting" : item.status === "applied" ? "accepted" : "rejected",
    signature: lead?.extra.symptom_signature ?? null,
    details: item.details ?? "",
    entity_key: (typeof lead?.subject === "object" ? lead.subject.key : lead?.subject) ?? null,
    occurrences: item.occurrences,
    sessions: [...new Set(item.source_refs.map((ref) => ref.replace(/^session:|#.*$/g, "")))],
    evidence: item.evidence,
    settled_at: item.settled_at,
  }
}

/** An id as people type it. */
export const shortLessonId = (id: string): string => id.replace(/^graph-inbox:/, "")
