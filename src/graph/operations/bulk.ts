import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  marked,
  NonBlank,
  operationWithLocalStep,
  optional,
  toggle,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import {
  counted,
  fileErrors,
  grouped,
  InvalidFile,
  jsonIn,
  jsonLinesIn,
  loadRedact,
  parseLifetime,
  resolvePath,
  StringOrNull,
  Strings,
  sumOf,
  unique,
  warningLines,
  writeAtomically,
} from "../../platform/mod.ts"
import { writeOrPreview } from "../../project/mod.ts"
import { ApprovalRequired, InvalidMutation } from "../errors.ts"
import { missingClaims, verificationOf } from "../quality/audit.ts"
import { digest } from "../rules/keys.ts"
import { Counts, type Issue, isError } from "../rules/model.ts"
import { Chunk, chunksOf } from "../rules/mutation/chunks.ts"
import { invalidMutation, type Plan, readyStatusFor, refusalOf, Verification } from "../rules/mutation/plan.ts"
import { validate } from "../rules/mutation/validate.ts"
import * as Plans from "../storage/committing.ts"
import { findPlan } from "../storage/plans.ts"
import { readMemory } from "../storage/reading.ts"
import { indexingAtEnd } from "../storage/search-index.ts"
import { approvedByField, qualityCounts, ttlField, verificationLines, verifyField } from "./committing.ts"
import { envelopeFields, envelopeOf, nextLine, remarksOn } from "./envelope.ts"
import { fileField, nameOfFile, readText } from "./files.ts"
import { redactJson } from "./redaction.ts"
import { readErrors } from "./shared.ts"

const ChunkResult = Schema.Struct({
  chunk: Schema.Number,
  /** A plan's status, or `already_applied` for a chunk that an earlier run committed. */
  status: Schema.String,
  plan_id: StringOrNull,
  operations: Schema.Number,
  claims: Schema.Number,
  problems: Strings,
  missing_claim_keys: Strings,
})
type ChunkResult = typeof ChunkResult.Type

const Outcome = Schema.Struct({
  chunks: Schema.Array(ChunkResult),
  total_chunks: Schema.Number,
  /** Findings by quality report, when a census was asked for. */
  quality: Schema.optional(Counts),
  verification: Schema.optional(Verification),
  ...envelopeFields,
})

const options = {
  dry_run: toggle("check every chunk, and store nothing"),
  continue_on_error: toggle("skip a chunk that fails, and apply the rest"),
  verify: verifyField,
  ttl: ttlField,
  approved_by: approvedByField,
}

const Input = Schema.Struct({
  chunks: Schema.Array(Chunk),
  census: toggle("count the quality findings afterwards"),
  ...options,
})
type Input = typeof Input.Type

const hasFailed = ({ problems }: ChunkResult) => problems.length > 0

const resultOf = ({ number, batch }: Chunk, plan: Plan): ChunkResult => {
  const refusal = plan.status === "committed" ? undefined : refusalOf(plan)
  return {
    chunk: number,
    status: plan.status,
    plan_id: plan.plan_id,
    operations: batch.operations.length,
    claims: refusal ? 0 : plan.diff.claims_asserted,
    problems: refusal ? (plan.status === "review_required" ? [refusal.message] : (refusal.missing ?? [])) : [],
    missing_claim_keys: [],
  }
}

/** Applies one chunk as a plan, unless an earlier run did. A dry run, which is rolled back, needs no approval. */
const applyChunk = Effect.fnUntraced(function* (
  project: string,
  chunk: Chunk,
  batch: unknown,
  ttlMs: number,
  input: Input,
) {
  const mark = digest(`${chunk.number} ${JSON.stringify(batch)}`, 32)
  const earlier = yield* findPlan(project, "digest", mark)
  if (earlier) return { result: { ...resultOf(chunk, earlier.plan), status: "already_applied" }, issues: [] }
  const approvedBy = input.dry_run ? "a dry run" : input.approved_by
  const plan = yield* Plans.apply(project, batch, { ttlMs, approvedBy, firstIndex: chunk.first_index, digest: mark })
  const result = resultOf(chunk, plan)
  const isDone = plan.status === "committed"
  if (input.dry_run) {
    const status = isDone ? readyStatusFor(plan.risk) : plan.status
    return { result: { ...result, status, plan_id: null }, issues: plan.issues }
  }
  const missing_claim_keys = input.verify && isDone ? yield* missingClaims(project, plan.diff.claim_keys) : []
  return { result: { ...result, missing_claim_keys }, issues: plan.issues }
})

/** A large file may have a warning on every line. */
const MOST_WARNINGS = 100

const envelopeAfter = (project: string, issues: ReadonlyArray<Issue>) => {
  const { warnings, unsupported } = remarksOn(issues)
  const remarks = { warnings: warnings.slice(0, MOST_WARNINGS), unsupported: unsupported.slice(0, MOST_WARNINGS) }
  return envelopeOf({ project }, "graph bulk apply", command`graph status`, remarks)
}

/** The chunks of one call share a transaction, and so one wait for the disk. */
const applyChunks = Effect.fnUntraced(function* (input: Input) {
  const ttlMs = yield* parseLifetime("--ttl", input.ttl)
  if (input.chunks.length === 0) {
    return { chunks: [], ...(yield* readMemory({}, ({ project }) => envelopeAfter(project, []))) }
  }
  const redact = yield* loadRedact
  const batches = input.chunks.map((chunk) => ({ chunk, batch: redactJson(redact, chunk.batch) }))
  const applyAll = Effect.fnUntraced(function* (project: string) {
    const chunks: Array<ChunkResult> = []
    const issues: Array<ReadonlyArray<Issue>> = []
    for (const { chunk, batch } of batches) {
      const applied = yield* applyChunk(project, chunk, batch, ttlMs, input)
      chunks.push(applied.result)
      issues.push(applied.issues)
      if (hasFailed(applied.result) && !input.continue_on_error && !input.dry_run) break
    }
    return { chunks, ...(yield* envelopeAfter(project, issues.flat())) }
  })
  return yield* writeOrPreview(input.dry_run, ({ id }) => indexingAtEnd(id, applyAll(id)))
})

/** One JSON document, or one to a line. */
const documentsIn = (name: string, text: string): Either.Either<ReadonlyArray<unknown>, InvalidFile> => {
  const whole = jsonIn(text)
  if (Either.isRight(whole)) return Either.right([whole.right])
  const lines = jsonLinesIn(text)
  const broken = lines.flatMap(({ number, json }) => (Either.isLeft(json) ? `line ${number} ${json.left}` : []))
  if (broken.length === 0) return Either.right(lines.map(({ json }) => Either.getOrNull(json)))
  return Either.left(
    broken.length > lines.length / 2
      ? new InvalidFile({ message: `${name} ${whole.left}` })
      : new InvalidFile({
          message: `${name} has lines that cannot be read, so nothing was written`,
          missing: broken.slice(0, 50),
        }),
  )
}

/** Refuses, before any write, a file that is sure to stop half-way. */
const checkWhole = Effect.fnUntraced(function* (chunks: ReadonlyArray<Chunk>, isApproved: boolean) {
  const checked = chunks.map(({ batch, first_index, number }) => {
    const { issues, risk } = validate(batch, first_index)
    return { number, risk, errors: issues.filter(isError) }
  })
  const errors = checked.flatMap((each) => each.errors)
  if (errors.length > 0) {
    const redact = yield* loadRedact
    return yield* invalidMutation(errors.map((issue) => ({ ...issue, message: redact(issue.message) })))
  }
  const risky = checked.find(({ risk }) => risk !== "low")
  if (!risky || isApproved) return
  return yield* new ApprovalRequired({
    message: `chunk ${risky.number} is of ${risky.risk} risk, so someone must approve the file; nothing was written`,
    missing: ["--approved-by: who approved it"],
    hint: command`graph bulk apply --help`,
  })
})

const OPERATIONS_PER_TRANSACTION = 5000

export const bulkApply = operationWithLocalStep({
  path: "graph bulk apply",
  description: "apply a large JSON or NDJSON file in chunks; a rerun skips the chunks that are done",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  bulk: true,
  input: marked("exact", Input),
  output: Outcome,
  errors: [...readErrors, ...fileErrors, InvalidMutation, ApprovalRequired],
  local: {
    args: Schema.Struct({
      file: fileField,
      chunk_size: withDefault(wholeNumber(1, 2000), 100, "operations in each plan"),
      start_chunk: withDefault(wholeNumber(1), 1, "the first chunk to apply"),
      manifest: marked("file", optional(NonBlank, "a file to rewrite with the results after each chunk")),
      idempotency_key: optional(NonBlank, "the source of claims that have no evidence, in place of the file's own"),
      ...options,
    }),
    run: Effect.fnUntraced(function* ({ file, chunk_size, start_chunk, manifest, idempotency_key, ...settings }, send) {
      const everyChunk = chunksOf(
        yield* documentsIn(nameOfFile(file), yield* readText(file)),
        chunk_size,
        idempotency_key,
      )
      const total_chunks = everyChunk.length
      if (total_chunks === 0) return yield* new InvalidFile({ message: `${nameOfFile(file)} holds no operation` })
      if (start_chunk > total_chunks)
        return yield* new BadUsage({ message: `--start-chunk is past the last chunk, ${total_chunks}` })
      const waiting = everyChunk.slice(start_chunk - 1)
      if (!settings.continue_on_error)
        yield* checkWhole(waiting, settings.dry_run || settings.approved_by !== undefined)
      const manifestPath = manifest === undefined ? undefined : yield* resolvePath(manifest)
      if (file !== undefined && manifestPath === (yield* resolvePath(file))) {
        return yield* new BadUsage({ message: "--manifest would overwrite --file" })
      }

      const census = send({ ...settings, chunks: [], census: settings.verify })
      const before = (yield* census).quality
      const answers: Array<typeof Outcome.Type> = []
      const chunks: Array<ChunkResult> = []
      const isStepwise = manifest !== undefined && !settings.dry_run
      const usual = Math.floor(OPERATIONS_PER_TRANSACTION / chunk_size)
      // A dry run undoes each call, and only an operation of some risk needs what an earlier one wrote.
      const isWhole = settings.dry_run && waiting.slice(usual).some(({ batch }) => validate(batch).risk !== "low")
      const stride = isStepwise ? 1 : isWhole ? waiting.length : usual
      for (let at = 0; at < waiting.length; at += stride) {
        yield* (yield* Feedback).progress(`chunk ${grouped(start_chunk + at)} of ${grouped(total_chunks)}`)
        const done = yield* send({ ...settings, chunks: waiting.slice(at, at + stride), census: false })
        answers.push(done)
        chunks.push(...done.chunks)
        if (manifestPath) yield* writeAtomically(manifestPath, `${JSON.stringify({ total_chunks, chunks }, null, 2)}\n`)
        if (done.chunks.some(hasFailed) && !settings.continue_on_error && !settings.dry_run) break
      }
      const { quality: after, ...last } = yield* census
      const missing = chunks.flatMap(({ missing_claim_keys }) => missing_claim_keys)
      return {
        ...last,
        chunks,
        total_chunks,
        warnings: answers.flatMap(({ warnings }) => warnings).slice(0, MOST_WARNINGS),
        unsupported: unique(answers.flatMap(({ unsupported }) => unsupported)).slice(0, MOST_WARNINGS),
        ...(before && after && { verification: verificationOf(before, after, missing) }),
      }
    }),
  },
  run: Effect.fnUntraced(function* (input) {
    const applied = yield* applyChunks(input)
    return { ...applied, total_chunks: input.chunks.length, ...(input.census && { quality: yield* qualityCounts }) }
  }),
  isPartial: ({ chunks, verification }) => chunks.some(hasFailed) || verification?.status === "degraded",
  render: ({ chunks, total_chunks, verification, ...answer }, style, { dry_run }) => {
    const failed = chunks.filter(hasFailed)
    const skipped = chunks.filter(({ status }) => status === "already_applied")
    const applied = chunks.filter((chunk) => !hasFailed(chunk) && chunk.status !== "already_applied")
    const claims = sumOf(applied, (chunk) => chunk.claims)
    const last = chunks.at(-1)?.chunk ?? 0
    return [
      `${dry_run ? "Would apply" : "Applied"} ${grouped(applied.length)} of ${counted(total_chunks, "chunk")}: ${counted(claims, "claim")}.`,
      skipped.length > 0 && `Skipped ${counted(skipped.length, "chunk")} that an earlier run applied.`,
      ...failed.flatMap(({ chunk, problems }) => [
        style.red(`chunk ${chunk} failed:`),
        ...problems.map((line) => `  ${line}`),
      ]),
      last < total_chunks && `Stopped after chunk ${last}. Mend it and run the same command again.`,
      ...verificationLines(verification, style),
      ...warningLines(style, answer.warnings),
      nextLine(style, answer),
    ]
  },
})
