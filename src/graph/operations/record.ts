import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, marked, NonBlank, operation, optional, repeated, required } from "../../contract/mod.ts"
import { keysOf, loadRedact, StringOrNull, Strings } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { commitErrors, InvalidRecord, KeyNotFound } from "../errors.ts"
import type { Claim, Properties } from "../rules/model.ts"
import type { Plan } from "../rules/mutation/plan.ts"
import { type Recorded, recordTypes } from "../rules/mutation/records.ts"
import { isRule, isWaiting, STANDING } from "../rules/standing.ts"
import { prescriptionOf, rivalsInMemory } from "../standing/rivals.ts"
import * as Plans from "../storage/committing.ts"
import { requireEntity } from "../storage/lookup.ts"
import { placeRecord } from "../storage/placing.ts"
import { presentIn, writeMemory } from "../storage/reading.ts"
import { findClaims, valuesOf } from "../storage/revisions.ts"
import { redactJson } from "./redaction.ts"
import { Prose, readErrors, scopeField, scopeIn } from "./shared.ts"

const Input = Schema.Struct({
  type: required(Schema.Literal(...keysOf(recordTypes)), "what kind of thing it is"),
  summary: required(Prose, "what to remember, in the words of a future search"),
  details: optional(Prose, "anything more worth keeping"),
  scope: scopeField,
  source_ref: repeated(NonBlank, "where it comes from, such as a URL or a commit"),
  symptom_signature: optional(Prose, "fix, bug_pattern: the error as it appears (default: the summary)"),
  root_cause: optional(Prose, "fix: why it happened"),
  fix_steps: repeated(Prose, "fix: one step"),
  verification_status: optional(
    Schema.Literal("worked", "verified", "unverified", "partial", "failed", "didnt_work"),
    "fix: whether it held",
  ),
  attempted_failed_fixes: repeated(Prose, "fix: something that was tried and did not work"),
  kind: optional(NonBlank, "bug_pattern: its class, such as flaky_test"),
  reproduction_steps: repeated(Prose, "bug_pattern: one step"),
  target_ref: optional(NonBlank, "verification: the key of the fix"),
  outcome: optional(Schema.Literal("worked", "didnt_work", "partial"), "verification: what happened"),
  rationale: optional(Prose, "decision: why"),
  title: optional(Prose, "decision, notes: a short name (default: the summary)"),
  alternatives_rejected: repeated(Prose, "decision: an option that was turned down"),
  affects_refs: repeated(NonBlank, "decision: the key of an entity that it affects"),
  policy_kind: optional(NonBlank, "preference, policy: its class (default: convention)"),
  prescription: optional(Prose, "preference, policy: what to do (default: the summary)"),
  strength: optional(Schema.Literal("hard", "strong", "soft"), "preference, policy: how binding it is (default: soft)"),
  audience: optional(
    Schema.Literal("team", "service", "project", "global"),
    "preference, policy: whom it binds (default: team)",
  ),
})

const hasNews = ({ diff }: Plan) => diff.edge_upserts + diff.entity_upserts > 0

/** A repeat renews a record's freshness, which is no news. This is the batch without that. */
const observedAt = (batch: Recorded["batch"], observed_at: string): Properties => ({
  ...batch,
  operations: batch.operations.map((operation) => ({ ...operation, observed_at })),
})

const rivalsOfRules = Effect.fnUntraced(function* (project: string, claims: ReadonlyArray<Claim>) {
  const rules = claims.filter(isRule)
  return rules.length === 0 ? [] : [...(yield* rivalsInMemory(yield* presentIn(project), rules)).values()].flat()
})

export const record = operation({
  path: "record",
  description: "remember a fix, bug, decision, rule or note at once; `graph propose` takes any other change",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  coreTool: ["type", "summary", "details", "scope", "symptom_signature", "root_cause", "fix_steps", "rationale"],
  input: marked("exact", Input),
  cli: {
    aliases: {
      symptom_signature: ["symptom"],
      fix_steps: ["fix-step"],
      attempted_failed_fixes: ["failed-attempt"],
      reproduction_steps: ["reproduction-step"],
      alternatives_rejected: ["rejected"],
      affects_refs: ["affects"],
    },
  },
  output: Schema.Struct({
    project_id: Schema.String,
    record_id: Schema.String,
    entity_key: Schema.String,
    claim_keys: Strings,
    mutation_id: StringOrNull,
    /** False when memory already held all of it. */
    changed: Schema.Boolean,
    /** True when a secret was taken out. */
    redacted: Schema.Boolean,
    /** True for an agent's rule or decision, which is briefed once a person accepts it. */
    waiting: Schema.Boolean,
    /** The rules that it seems to contradict. */
    contradicts: Schema.Array(Schema.Struct({ entity_key: Schema.String, summary: Schema.String })),
  }),
  errors: [...readErrors, ...commitErrors, InvalidRecord, KeyNotFound],
  run: Effect.fnUntraced(function* (given) {
    // Before keys are made of the text, so that no secret lives on in a slug.
    const safe = redactJson(yield* loadRedact, given)
    const input = Schema.is(Input)(safe) ? safe : yield* new InvalidRecord({ message: "too long once redacted" })
    const note = { ...input, scope: yield* scopeIn(input.scope), sources: input.source_ref }
    const { actor, via } = yield* Caller
    return yield* writeMemory(function* ({ id, name }) {
      const author = { project: name, actor: actor.name, surface: via }
      const { record_id, entity_key, batch, duplicate, states } = yield* placeRecord(id, note, author)
      if (note.target_ref !== undefined) yield* requireEntity({ project: id }, note.target_ref)
      const isRepeat =
        duplicate !== undefined && !hasNews(yield* Plans.preview(id, observedAt(batch, duplicate.observed_at)))
      // Whoever repeats a rule that a newer one contradicts is going back to it, however soon.
      const isReturn =
        duplicate !== undefined && (yield* rivalsOfRules(id, [duplicate])).some(({ prevails }) => prevails)
      const dated = isReturn ? observedAt(batch, (yield* presentIn(id)).asOf) : batch
      const plan = yield* Plans.applyOrRefuse(id, dated, actor.name)
      const { claim_keys } = plan.diff
      const keys = STANDING.includes(states.predicate) ? claim_keys : []
      const stored = valuesOf(yield* findClaims({ project: id }, { keys }))
      const rivals = yield* rivalsOfRules(id, stored)
      return {
        project_id: id,
        record_id,
        entity_key,
        claim_keys,
        mutation_id: plan.mutation_id,
        changed: !isRepeat && hasNews(plan),
        waiting: stored.some(isWaiting),
        contradicts: rivals.map(({ claim }) => ({ entity_key: claim.subject_key, summary: prescriptionOf(claim) })),
        redacted: JSON.stringify(safe) !== JSON.stringify(given),
      }
    })
  }),
  render: ({ entity_key, changed, redacted, waiting, contradicts }, style) => [
    `${changed ? "Recorded" : "Already recorded:"} ${style.bold(entity_key)}`,
    redacted && "A secret in it was redacted.",
    waiting &&
      `Search finds it now. Briefings carry it once a person runs \`${command`graph accept ${entity_key}`}\` in their own terminal.`,
    ...contradicts.flatMap((rule) => [
      `${style.yellow("It may contradict:")} ${rule.summary}`,
      `  If that no longer holds: ${command`graph retract ${rule.entity_key} -m ${"replaced"}`}`,
    ]),
    style.next(command`graph neighborhood --entity ${entity_key} --depth 1`),
  ],
})
