import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, marked, NonBlank, operation, operationWithLocalStep, required, toggle } from "../../contract/mod.ts"
import { counted, fileErrors, parseLifetime, type Style, warningLines } from "../../platform/mod.ts"
import { Caller } from "../../project/mod.ts"
import { commitErrors, KeyNotFound, PlanNotFound } from "../errors.ts"
import { missingClaims, verificationOf } from "../quality/audit.ts"
import { isClaimKey } from "../rules/keys.ts"
import { type Diff, isOpen, Plan, refusalOf, Verification } from "../rules/mutation/plan.ts"
import * as Plans from "../storage/committing.ts"
import { keyNotFound, requireEntity } from "../storage/lookup.ts"
import { readMemory, writeMemory } from "../storage/reading.ts"
import { findClaims } from "../storage/revisions.ts"
import { approvedByField, qualityCounts, ttlField, verificationLines, verifyField } from "./committing.ts"
import { envelopeFields, envelopeOf, nextLine, remarksOn } from "./envelope.ts"
import { fileField, LARGEST_BATCH_BYTES, readJson } from "./files.ts"
import { redactBatch } from "./redaction.ts"
import { readErrors } from "./shared.ts"

const PlanAnswer = Schema.Struct({ ...Plan.fields, ...envelopeFields })
const errors = [...readErrors, ...commitErrors] as const
const makesPlan = { effect: "writes", access: { reach: "project", sandbox: true }, output: PlanAnswer } as const

const batchField = marked("exact", required(Schema.Unknown, "a mutation batch"))

const nextFor = ({ plan_id, status, created_by }: Plan): string => {
  if (status === "validated") return command`graph commit ${plan_id}`
  if (status === "review_required") return command`graph commit ${plan_id} --approved-by ${created_by}`
  return command`graph history --plan ${plan_id}`
}

const answerOf = (project: string, path: string, plan: Plan, next = nextFor(plan)) =>
  Effect.map(envelopeOf({ project }, path, next, remarksOn(plan.issues)), (envelope) => ({ ...plan, ...envelope }))

/** A refused plan is stored first, so that its id can be looked up, and only then raised. */
const requireStatus =
  (isWanted: (plan: Plan) => boolean) =>
  <A extends Plan, E, R>(outcome: Effect.Effect<A, E, R>) =>
    Effect.filterOrFail(outcome, isWanted, refusalOf)
const isCommitted = ({ status }: Plan) => status === "committed"

const diffText = ({ entity_upserts, edge_upserts, claims_asserted, claims_retracted }: Diff): string =>
  [
    claims_asserted > 0 && `${counted(claims_asserted, "claim")} asserted`,
    edge_upserts < claims_asserted && `${claims_asserted - edge_upserts} of them known already`,
    claims_retracted > 0 && `${counted(claims_retracted, "claim")} ended`,
    entity_upserts > 0 && `${counted(entity_upserts, "entity", "entities")} written`,
  ]
    .filter(Boolean)
    .join(", ") || "no change"

const planLines = (heading: string, answer: typeof PlanAnswer.Type, style: Style, more: ReadonlyArray<string> = []) => [
  `${heading}: ${diffText(answer.diff)}.`,
  ...warningLines(style, answer.warnings),
  ...more,
  nextLine(style, answer),
]

export const propose = operationWithLocalStep({
  ...makesPlan,
  path: "graph propose",
  description: "check a mutation batch and store it as a plan, without changing memory",
  bulk: true,
  input: Schema.Struct({ batch: batchField, ttl: ttlField }),
  errors: [...errors, ...fileErrors],
  local: {
    args: Schema.Struct({ file: fileField, ttl: ttlField }),
    run: ({ file, ttl }, send) => Effect.flatMap(readJson(file, LARGEST_BATCH_BYTES), (batch) => send({ batch, ttl })),
  },
  run: Effect.fnUntraced(function* (input) {
    const ttlMs = yield* parseLifetime("--ttl", input.ttl)
    const batch = yield* redactBatch(input.batch)
    return yield* writeMemory(function* ({ id }) {
      return yield* answerOf(id, "graph propose", yield* Plans.propose(id, batch, { ttlMs }))
    })
  }, requireStatus(isOpen)),
  render: (plan, style) => planLines(`Proposed ${style.bold(plan.plan_id)}, of ${plan.risk} risk`, plan, style),
})

export const commit = operation({
  ...makesPlan,
  path: "graph commit",
  description: "apply a plan that `graph propose` stored; a second commit changes nothing",
  input: Schema.Struct({ plan_id: required(NonBlank, "the plan"), approved_by: approvedByField, verify: verifyField }),
  cli: { positionals: ["plan_id"] },
  output: Schema.Struct({
    ...PlanAnswer.fields,
    already_committed: Schema.Boolean,
    verification: Schema.optional(Verification),
  }),
  errors: [...errors, PlanNotFound],
  run: Effect.fnUntraced(function* ({ plan_id, approved_by, verify }) {
    const before = verify ? yield* qualityCounts : undefined
    const receipt = yield* writeMemory(function* ({ id }) {
      const { plan, already_committed } = yield* Plans.commit(id, plan_id, { approvedBy: approved_by })
      return { ...(yield* answerOf(id, "graph commit", plan)), already_committed }
    }).pipe(requireStatus(isCommitted))
    if (!before) return receipt
    const missing = yield* readMemory({}, ({ project }) => missingClaims(project, receipt.diff.claim_keys))
    const verification = verificationOf(before, yield* qualityCounts, missing)
    return verification.status === "degraded"
      ? { ...receipt, verification, recommended_next_action: command`graph quality summary` }
      : { ...receipt, verification }
  }),
  isPartial: ({ verification }) => verification?.status === "degraded",
  render: (receipt, style) =>
    planLines(
      `${receipt.already_committed ? "Already committed" : "Committed"} ${style.bold(receipt.plan_id)}`,
      receipt,
      style,
      verificationLines(receipt.verification, style),
    ),
})

const mutateFields = {
  dry_run: toggle("show what it would do, and store nothing"),
  allow_review_required: marked(
    "approval",
    toggle("apply a batch of medium or high risk, approved by --approved-by or else by you"),
  ),
  approved_by: approvedByField,
}

export const mutate = operationWithLocalStep({
  ...makesPlan,
  path: "graph mutate",
  description: "propose and commit a mutation batch in one step",
  bulk: true,
  input: Schema.Struct({ batch: batchField, ...mutateFields }),
  errors: [...errors, ...fileErrors],
  local: {
    args: Schema.Struct({ file: fileField, ...mutateFields }),
    run: ({ file, ...rest }, send) =>
      Effect.flatMap(readJson(file, LARGEST_BATCH_BYTES), (batch) => send({ batch, ...rest })),
  },
  run: Effect.fnUntraced(function* ({ dry_run, allow_review_required, approved_by, ...input }) {
    const batch = yield* redactBatch(input.batch)
    if (dry_run) {
      return yield* readMemory({}, function* ({ project }) {
        return yield* answerOf(
          project,
          "graph mutate",
          yield* Plans.preview(project, batch),
          command`graph propose --help`,
        )
      }).pipe(requireStatus(isOpen))
    }
    const approvedBy = approved_by ?? (allow_review_required ? (yield* Caller).actor.name : undefined)
    return yield* writeMemory(function* ({ id }) {
      return yield* answerOf(id, "graph mutate", yield* Plans.apply(id, batch, { approvedBy }))
    }).pipe(requireStatus(isCommitted))
  }),
  render: (plan, style) =>
    isCommitted(plan)
      ? planLines(`Committed ${style.bold(plan.plan_id)}`, plan, style)
      : planLines(`A dry run, of ${plan.risk} risk`, plan, style, ["Nothing was stored."]),
})

export const retract = operation({
  ...makesPlan,
  path: "graph retract",
  description: "end a claim, or all claims of an entity, and keep the history; `graph forget` erases it",
  input: Schema.Struct({
    key: marked("exact", required(NonBlank, "the key of a claim or an entity")),
    message: required(NonBlank, "why it is wrong or no longer true"),
  }),
  cli: { positionals: ["key"], short: { message: "m" } },
  errors: [...errors, KeyNotFound],
  run: Effect.fnUntraced(function* ({ message, ...input }) {
    const key = input.key.trim()
    const target = isClaimKey(key) ? { claim_key: key } : { subject: key }
    const batch = yield* redactBatch({ op: "retract_claim", ...target, reason: message })
    const approvedBy = (yield* Caller).actor.name
    return yield* writeMemory(function* ({ id: project }) {
      if (!isClaimKey(key)) yield* requireEntity({ project }, key)
      else if ((yield* findClaims({ project }, { keys: [key] })).length === 0) yield* keyNotFound({ project }, key)
      return yield* answerOf(project, "graph retract", yield* Plans.apply(project, batch, { approvedBy }))
    })
  }, requireStatus(isCommitted)),
  render: (plan, style, { key }) => planLines(`Retracted ${style.bold(key)}`, plan, style),
})
