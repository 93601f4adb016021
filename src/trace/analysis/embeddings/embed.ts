import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Feedback, type Problem, type Redactor } from "../../../contract/mod.ts"
import {
  concurrentCalls,
  costCeiling,
  Embedder,
  likelyTokensIn,
  type ModelError,
  makeBudget,
  packVector,
  stackVectors,
  unpriced,
} from "../../../model/mod.ts"
import { counted, loadRedact, NumberOrNull, Strings, sumOf } from "../../../platform/mod.ts"
import { Settings } from "../../../project/mod.ts"
import type { LocalDatabases } from "../../../store/mod.ts"
import { authorOf } from "../../convert/authors.ts"
import { type Corpus, holdLock, readCatalog, writeCatalog } from "../../corpus/corpus.ts"
import type { CorpusFault, EmbeddingMismatch } from "../../errors.ts"
import type { Querying } from "../../sql/views.ts"
import { markFinished, pendingSessions } from "../checkpoints.ts"
import { type Step, scanPendingSteps } from "./pending.ts"
import { dropAllVectors, dropSteps, renumberSteps, requireSameModel, saveSteps, storedModel } from "./store.ts"

export const EmbedReport = Schema.Struct({
  pipeline: Schema.Literal("embed"),
  model: Schema.String,
  /** Steps without a vector that the run set out to embed. */
  candidates: Schema.Number,
  batches: Schema.Number,
  batch_size: Schema.Number,
  concurrency: Schema.Number,
  limit: NumberOrNull,
  dry_run: Schema.Boolean,
  estimated_cost_usd: NumberOrNull,
  embedded: Schema.Number,
  /** Steps that still have no vector. */
  pending: Schema.Number,
  spent_usd: Schema.Number,
  /** Why some candidates were not embedded. */
  problems: Strings,
})
export type EmbedReport = typeof EmbedReport.Type

interface EmbedOptions {
  readonly limit?: number
  readonly dryRun?: boolean
  /** Replace every stored vector, whatever model made it. */
  readonly rebuild?: boolean
  readonly maxCostUsd?: number
}

export type Embedding = Querying | Embedder | Redactor | Feedback | LocalDatabases

const OPENING_CHARACTERS = 1000
/** A server that rejects this many steps and takes none will take no other. */
const MOST_REJECTIONS = 20
const MOST_PROBLEMS = 5

/** Gives a vector to each step that has none. Every batch is stored as it returns, so a kill loses no more. */
export const embedSteps = ({
  dryRun = false,
  maxCostUsd,
  ...asked
}: EmbedOptions): Effect.Effect<EmbedReport, EmbeddingMismatch | ModelError | CorpusFault, Embedding> =>
  Effect.gen(function* () {
    const [settings, feedback] = yield* Effect.all([Settings, Feedback])
    const model = yield* (yield* Embedder).load
    const costOf = yield* model.tariff
    if (!dryRun && costOf === undefined) return yield* unpriced(model.name)
    if (!dryRun) yield* holdLock("embed")
    const stored = yield* readCatalog(storedModel)
    // The built-in embedder costs nothing, so its outdated vectors are all made anew without being asked.
    const { limit, rebuild = false } = model.builtIn && stored?.isOutdated ? { rebuild: true } : asked
    if (!rebuild) yield* requireSameModel(stored, model.name)
    const budget = yield* makeBudget(maxCostUsd ?? (yield* settings.get(costCeiling)))
    const concurrency = model.builtIn ? 1 : yield* settings.get(concurrentCalls)
    const redact = yield* loadRedact

    const tally = { candidates: 0, characters: 0, embedded: 0, rejected: 0 }
    const unfinished = new Map<string, number>()
    const count = ({ session_id }: Step, change: number) =>
      unfinished.set(session_id, (unfinished.get(session_id) ?? 0) + change)
    const problems = new Set<string>()
    let stoppedBy: EmbeddingMismatch | ModelError | CorpusFault | undefined
    let mustDrop = rebuild

    const save = (steps: ReadonlyArray<Step>, vectors: ReadonlyArray<Float32Array>, longest: number) =>
      Effect.gen(function* () {
        const matrix = stackVectors(vectors.map(packVector), vectors[0]?.length ?? 0)
        // The old vectors stay until the new model has shown that it answers.
        if (mustDrop) yield* dropAllVectors
        mustDrop = false
        yield* requireSameModel(yield* storedModel, model.name, matrix.dimensions)
        const rows = steps.map(({ text, ...step }) => ({
          ...step,
          is_boilerplate: step.source === "system" || (step.source === "user" && authorOf(text) !== "human"),
          is_truncated: text.length > longest,
          opening: text.slice(0, OPENING_CHARACTERS).toWellFormed(),
        }))
        yield* saveSteps(model.name, rows, matrix, yield* Clock.currentTimeMillis)
      }).pipe(writeCatalog)

    const note = ({ message }: Problem) => Effect.sync(() => void problems.add(message))

    const embedBatch = (steps: ReadonlyArray<Step>, longest = model.longestText): Effect.Effect<void, never, Corpus> =>
      Effect.gen(function* () {
        if (stoppedBy) return
        const texts = steps.map(({ text }) => text.slice(0, longest))
        yield* save(steps, yield* model.documents(texts, { budget }), longest)
        for (const step of steps) count(step, -1)
        tally.embedded += steps.length
        yield* feedback.progress(`embedded ${counted(tally.embedded, "step")}`)
      }).pipe(
        Effect.catchIf(
          ({ _tag }) => _tag === "model_request_rejected",
          (error) => {
            // One text that is too long must not cost the others, and its opening is better than nothing.
            const halves = Arr.split(steps, 2)
            if (halves.length > 1) return Effect.forEach(halves, (half) => embedBatch(half), { discard: true })
            if (Math.min(longest, steps[0]?.text.length ?? 0) > OPENING_CHARACTERS) {
              return embedBatch(steps, OPENING_CHARACTERS)
            }
            return ++tally.rejected >= MOST_REJECTIONS && tally.embedded === 0 ? Effect.fail(error) : note(error)
          },
        ),
        // Calls under way are left to finish, since they are paid for.
        Effect.catchAll((error) => {
          if (error._tag !== "model_answer_malformed") stoppedBy ??= error
          return note(error)
        }),
      )

    const sessions = yield* readCatalog(pendingSessions(rebuild ? null : "embed"))
    const changes = yield* scanPendingSteps(sessions, { all: rebuild, newestFirst: limit !== undefined }, (found) => {
      for (const step of found) count(step, 1)
      const steps = found.slice(0, (limit ?? Number.POSITIVE_INFINITY) - tally.candidates)
      tally.candidates += steps.length
      for (const { text } of steps) tally.characters += Math.min(text.length, model.longestText)
      if (dryRun || stoppedBy) return Effect.void
      const safe = steps.map((step) => ({ ...step, text: redact(step.text) }))
      return Effect.forEach(Arr.chunksOf(safe, model.batchSize), (batch) => embedBatch(batch), { concurrency })
    })
    if (!dryRun && !mustDrop) {
      const finished = sessions.filter(({ id }) => !unfinished.get(id))
      yield* writeCatalog(
        Effect.all([dropSteps(changes.gone), renumberSteps(changes.moved), markFinished("embed", finished)]),
      )
    }
    if (stoppedBy && stoppedBy._tag !== "budget_spent" && tally.embedded === 0) return yield* Effect.fail(stoppedBy)

    return {
      pipeline: "embed" as const,
      model: model.name,
      candidates: tally.candidates,
      batches: Math.ceil(tally.candidates / model.batchSize),
      batch_size: model.batchSize,
      concurrency,
      limit: limit ?? null,
      dry_run: dryRun,
      estimated_cost_usd: costOf?.({ inputTokens: likelyTokensIn(tally.characters), outputTokens: 0 }) ?? null,
      embedded: tally.embedded,
      pending: sumOf(unfinished.values(), Number),
      spent_usd: yield* budget.spentUsd,
      problems: [...problems].slice(-MOST_PROBLEMS),
    }
  }).pipe(Effect.scoped)
