// Keeping two copies of a project's memory in step. `preview` and `merge` are a transaction's body.

import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { CallerIsAgent } from "../../contract/mod.ts"
import { asText, Strings } from "../../platform/mod.ts"
import { conflictFindings, isSingleValued } from "../rules/findings.ts"
import { type Claim, factOf } from "../rules/model.ts"
import { loadErasures } from "../storage/erasures.ts"
import { loadHead, timeAfter } from "../storage/heads.ts"
import { loadHistory, type Revisions, valuesOf } from "../storage/revisions.ts"
import { withoutErased } from "./erased.ts"
import { type Snapshot, unpack } from "./format.ts"
import { mergeRevisions } from "./merge.ts"
import { load } from "./snapshots.ts"

const sides = { kept: Schema.Literal("sender", "receiver"), sender: Schema.String, receiver: Schema.String }

export const SyncReport = Schema.Struct({
  /** Claims that are new or changed, endings included. */
  claims: Schema.Int,
  entities: Schema.Int,
  endings: Schema.Int,
  unchanged: Schema.Int,
  /** Claims of which the receiver has a later version. */
  behind: Schema.Int,
  /** Claims that were left out because the receiver has erased them. */
  forgotten: Schema.Int,
  /** Claims that both sides changed. The later change is kept, and the other stays in its own side's history. */
  conflicts: Schema.Array(Schema.Struct({ claim_key: Schema.String, ...sides })),
  /** Likewise for a field of an entity. */
  field_conflicts: Schema.Array(Schema.Struct({ entity_key: Schema.String, field: Schema.String, ...sides })),
  /** Claims that now both hold, where only one can. */
  contradictions: Strings,
})
export type SyncReport = typeof SyncReport.Type

/** The conflicts of both kinds, each with what it is about. */
export const conflictsIn = ({ conflicts, field_conflicts }: Pick<SyncReport, "conflicts" | "field_conflicts">) => [
  ...conflicts.map((each) => ({ ...each, about: each.claim_key })),
  ...field_conflicts.map((each) => ({ ...each, about: `the ${each.field} of ${each.entity_key}` })),
]

const hasEnded = ({ invalid_at }: Claim) => invalid_at !== null

const shown = (claim: Claim) => `${factOf(claim)}${hasEnded(claim) ? " (ended)" : ""}`

const contradictionsIn = (claims: Iterable<Claim>) =>
  conflictFindings([...claims].filter((claim) => isSingleValued(claim) && !hasEnded(claim))).map(
    ({ message }) => message,
  )

/** What a merge does. */
export const compare = (receiver: Revisions, sender: Revisions): Omit<SyncReport, "forgotten"> => {
  const { claims, entities } = mergeRevisions(receiver, sender)
  const taken = claims.filter(({ verdict }) => verdict === "take")
  const held = valuesOf(receiver.claims.filter(({ replaced_at }) => replaced_at === null))
  const merged = new Map([...held, ...taken.map(({ sent }) => sent)].map((claim) => [claim.claim_key, claim]))
  return {
    claims: taken.length,
    entities: entities.filter((each) => each.taken).length,
    endings: taken.filter(({ sent, own }) => hasEnded(sent) && own && !hasEnded(own.value)).length,
    unchanged: claims.filter(({ verdict }) => verdict === "same").length,
    behind: claims.filter(({ verdict }) => verdict === "keep").length,
    conflicts: claims.flatMap(({ own, sent, verdict, isConflict }) =>
      own && isConflict
        ? {
            claim_key: sent.claim_key,
            kept: verdict === "take" ? "sender" : "receiver",
            sender: shown(sent),
            receiver: shown(own.value),
          }
        : [],
    ),
    field_conflicts: entities.flatMap(({ key, conflicts }) =>
      conflicts.map((each) => ({
        entity_key: key,
        ...each,
        sender: asText(each.sender),
        receiver: asText(each.receiver),
      })),
    ),
    contradictions: Arr.difference(contradictionsIn(merged.values()), contradictionsIn(held)),
  }
}

const prepare = Effect.fnUntraced(function* (project: string, snapshot: Snapshot) {
  const receiver = yield* loadHistory(project)
  const allowed = withoutErased(snapshot, project, yield* loadErasures(project))
  const sender = unpack(allowed, { project, now: yield* timeAfter(yield* loadHead(project)), mutation_id: "" })
  const forgotten = snapshot.claims.length - allowed.claims.length
  return { allowed, report: { ...compare(receiver, sender), forgotten } }
})

/** What `merge` would do. */
export const preview = (project: string, snapshot: Snapshot) =>
  Effect.map(prepare(project, snapshot), ({ report }) => report)

/** Brings another copy's changes into a project, by claim key. That copy has marked its own agents' rules. */
export const merge = (project: string, snapshot: Snapshot) =>
  Effect.flatMap(prepare(project, snapshot), ({ allowed, report }) =>
    report.claims + report.entities === 0 ? Effect.succeed(report) : Effect.as(load(project, allowed), report),
  ).pipe(Effect.provideService(CallerIsAgent, false))
