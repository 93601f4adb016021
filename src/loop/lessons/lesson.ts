// A lesson, and a candidate for one.

import * as Schema from "effect/Schema"
import { NonBlank } from "../../contract/mod.ts"
import { StringOrNull, Strings } from "../../platform/mod.ts"
import { Backtest } from "./evidence.ts"
import { Remedy } from "./remedies/remedy.ts"

export const LESSON = "lesson"

/** The `source_system` of the claims that lessons become, and who is said to have withdrawn one. */
export const LEARNED = "learn"

/** Raise it when the same sessions would teach something else, so that what was worked out from them is not kept. */
export const EDITION = "1"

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

/** What a history says of a stored lesson. */
export const Judgement = Schema.Struct({ id: Schema.String, backtest: Backtest })
export type Judgement = typeof Judgement.Type

export interface Taught {
  readonly candidates: ReadonlyArray<Candidate>
  readonly judgements: ReadonlyArray<Judgement>
}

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

export const WHY_SILENCED: Readonly<Record<NonNullable<Lesson["silenced"]>, string>> = {
  contradicted: "later sessions contradict it",
  edit: "it holds an edit",
}

/** An id as people type it. */
export const shortLessonId = (id: string): string => id.replace(/^graph-inbox:/, "")
