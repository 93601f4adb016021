// A lesson is an inbox item of the kind `lesson`, whose ready mutation records a fix or a rule.

import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { type Claim, Inbox } from "../../graph/mod.ts"
import { Backtest, isSilenced } from "./evidence.ts"
import { type Candidate, LEARNED, type Lesson, type Sighting } from "./lesson.ts"
import { Remedy } from "./remedies/remedy.ts"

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

/** An accepted lesson put this claim in memory. */
export const isLearned = ({ source_system }: Claim): boolean => source_system === LEARNED

export const isLearnedFix = (claim: Claim): boolean => isLearned(claim) && claim.predicate === "RESOLVED"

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
