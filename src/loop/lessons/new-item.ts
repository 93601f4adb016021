// The inbox item that proposes a lesson.
import * as Either from "effect/Either"
import { type Inbox, type Note, recordBatch } from "../../graph/mod.ts"
import { truncate } from "../../platform/mod.ts"
import { dedupeKeyOf, evidenceOf, sourceOf } from "./items.ts"
import { type Candidate, type Fix, LEARNED, LESSON, type Sighting } from "./lesson.ts"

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
