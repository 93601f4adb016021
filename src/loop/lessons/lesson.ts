// A lesson is an inbox item of the kind `lesson`, whose ready mutation records a fix or a rule.

import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { NonBlank } from "../../contract/mod.ts"
import { Inbox, type Note, recordBatch } from "../../graph/mod.ts"
import { StringOrNull, Strings, truncate } from "../../platform/mod.ts"
import { Backtest, isSilenced } from "./evidence.ts"
import { Remedy } from "./remedies/remedy.ts"

export const LESSON = "lesson"

/** The `source_system` of the claims that lessons become, and who is said to have withdrawn one. */
export const LEARNED = "learn"

const Line = NonBlank.pipe(Schema.maxLength(2000))

const Fix = Schema.Struct({
  kind: Schema.Literal("fix"),
  signature: Line,
  remedy: Remedy,
  advice: Line,
  /** The words of the command that it is about. */
  about: Strings,
  /** The first time that it was seen: what failed, the line that gave the cause, and what then worked. */
  command: Line,
  line: Line,
  worked: Schema.optional(Line),
})
export type Fix = typeof Fix.Type

export const Rule = Schema.Struct({
  kind: Schema.Literal("rule"),
  rule: Line,
  /** Identifies a rule that a model worded, since it may word it otherwise next time. */
  turn: Schema.optional(Line),
})

const Sighting = Schema.Struct({
  session: Line,
  /** Names the place in the transcript. One that was seen before counts once. */
  place: Line,
  steps: Schema.Tuple(Schema.Int, Schema.Int),
})
export type Sighting = typeof Sighting.Type

/** Something that a history teaches. */
export const Candidate = Schema.Struct({
  teaches: Schema.Union(Fix, Rule),
  /** Oldest first. */
  sightings: Schema.Array(Sighting),
  backtest: Schema.NullOr(Backtest),
  is_proposed: Schema.Boolean,
})
export type Candidate = typeof Candidate.Type

export const LessonStatus = Schema.Literal("waiting", "accepted", "rejected", "withdrawn")

export const Lesson = Schema.Struct({
  id: Schema.String,
  summary: Schema.String,
  project: Schema.String,
  kind: Schema.Literal("fix", "rule"),
  /** `learn` withdraws a waiting lesson that is no longer worth a review. */
  status: LessonStatus,
  /** The error that a fix is offered for. */
  signature: StringOrNull,
  /** The lesson in one line, as a briefing or an instruction file has it. Null for a fix that has no remedy. */
  advice: StringOrNull,
  remedy: Schema.NullOr(Remedy),
  /** All that an agent would be told, and what it was learned from. */
  details: Schema.String,
  /** The bug or preference that it is in memory, once accepted. */
  entity_key: StringOrNull,
  occurrences: Schema.Number,
  sessions: Strings,
  evidence: Strings,
  /** As of the last replay. Null for a rule. */
  backtest: Schema.NullOr(Backtest),
  /** Why no hook tells it, even if it is accepted. */
  silenced: Schema.NullOr(Schema.Literal("contradicted", "edit")),
  settled_at: StringOrNull,
})
export type Lesson = typeof Lesson.Type

const detailsOf = ({ command, line, advice, worked }: Fix): string =>
  [
    `failed: ${truncate(command, 200)}`,
    `  ${line}`,
    ...(worked ? [`worked: ${truncate(worked, 200)}`] : []),
    `fix: ${advice}`,
  ].join("\n")

const noteOf = (teaches: Candidate["teaches"]): Omit<Note, "scope" | "sources"> =>
  teaches.kind === "rule"
    ? { type: "preference", summary: teaches.rule, strength: "strong" }
    : {
        type: "fix",
        summary: teaches.advice,
        details: [truncate(teaches.command, 200), teaches.line].join("\n"),
        symptom_signature: teaches.signature,
        remedy: teaches.remedy,
        verification_status: "verified",
      }

/** The same remedy for the same error is one lesson, however often it is found. */
export const identityOf = ({ signature, remedy }: Pick<Lesson, "signature" | "remedy">): string =>
  JSON.stringify([signature, remedy])

export const dedupeKeyOf = (teaches: Candidate["teaches"]): string =>
  teaches.kind === "rule"
    ? `lesson rule ${teaches.turn ?? teaches.rule.toLowerCase()}`
    : `lesson fix ${identityOf(teaches)}`

export const sourceOf = ({ session, place }: Sighting): string => `session:${session}#${place}`

export const evidenceOf = ({ session, steps: [first, last] }: Sighting): string =>
  `session ${session}, ${first === last ? `step ${first}` : `steps ${first} to ${last}`}`

/** As it was first seen. */
export const inboxItemOf = (
  teaches: Candidate["teaches"],
  first: Sighting,
  author: { readonly project: string; readonly actor: string },
): Inbox.NewItem => {
  const sources = [sourceOf(first)]
  const recorded = recordBatch({ ...noteOf(teaches), scope: {}, sources }, { ...author, surface: LEARNED })
  return {
    kind: LESSON,
    created_by: author.actor,
    source_refs: sources,
    evidence: [evidenceOf(first)],
    mutation: Either.getOrThrow(recorded).batch,
    dedupe_key: dedupeKeyOf(teaches),
    ...(teaches.kind === "rule"
      ? { summary: teaches.rule, subgraph: "decisions" }
      : {
          summary: `${truncate(teaches.signature, 120)} → ${teaches.advice}`,
          details: detailsOf(teaches),
          subgraph: "debugging",
        }),
  }
}

/** The first claim of a lesson's mutation says what it is about, and the second is its fix. */
const Claims = Schema.Struct({
  operations: Schema.Array(
    Schema.Struct({
      subject: Schema.Union(Schema.String, Schema.Struct({ key: Schema.String })),
      description: Schema.String,
      extra: Schema.Struct({
        symptom_signature: Schema.optional(Schema.String),
        remedy: Schema.optional(Schema.Unknown),
      }),
    }),
  ),
})

/** How 0.2.0 worded a fix that changes a file. */
export const holdsAnEdit = (fix: string): boolean => /^Change |^Run .*`(?:sed|perl) /.test(fix)

/** Of a stored fix. 0.2.0 kept only words, which name a remedy where they are one command to run. */
export const remedyOf = (stored: unknown, description: string): Remedy | null => {
  if (stored !== undefined) return Option.getOrNull(Schema.decodeUnknownOption(Remedy)(stored))
  const command = /^Run `([^`]+)`(?:\n|$)/.exec(description)?.[1]
  return command && !holdsAnEdit(description) ? { kind: "first", commands: [command] } : null
}

const statusOf = (item: Inbox.Item): Lesson["status"] => {
  if (Inbox.isOpen(item)) return "waiting"
  return item.status === "applied"
    ? "accepted"
    : item.settled_by === LEARNED && item.mutation
      ? "withdrawn"
      : "rejected"
}

export const lessonOf = (item: Inbox.Item, project: string): Lesson => {
  const [lead, fix] = Option.getOrUndefined(Schema.decodeUnknownOption(Claims)(item.mutation))?.operations ?? []
  const [said = ""] = fix?.description.split("\n") ?? []
  const [kind, remedy] = [item.subgraph === "debugging" ? "fix" : "rule", remedyOf(fix?.extra.remedy, said)] as const
  const backtest = Option.getOrNull(Schema.decodeUnknownOption(Backtest)(item.figures))
  return {
    id: item.id,
    summary: item.summary,
    project,
    kind,
    status: statusOf(item),
    signature: lead?.extra.symptom_signature ?? null,
    advice: kind === "rule" && lead ? item.summary : remedy && said,
    remedy,
    details: item.details ?? "",
    entity_key: (typeof lead?.subject === "object" ? lead.subject.key : lead?.subject) ?? null,
    occurrences: item.occurrences,
    sessions: [...new Set(item.source_refs.map((ref) => ref.replace(/^session:|#.*$/g, "")))],
    evidence: item.evidence,
    backtest,
    silenced: holdsAnEdit(said) ? "edit" : backtest && isSilenced(remedy, backtest) ? "contradicted" : null,
    settled_at: item.settled_at,
  }
}

/** An id as people type it. */
export const shortLessonId = (id: string): string => id.replace(/^graph-inbox:/, "")
