// Runs the model stages together, newest session first, so that each is read once and all share the ceiling alike.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { counted, DAY_MS, type Fault, Feedback } from "../../../contract/mod.ts"
import {
  type Budget,
  type CostOf,
  concurrentCalls,
  contextTokens,
  LanguageModel,
  likelyTokensIn,
  makeBudget,
  type Redactor,
  unpriced,
} from "../../../model/mod.ts"
import { Settings } from "../../../project/mod.ts"
import { Corpus } from "../../corpus/corpus.ts"
import { listSessions } from "../../corpus/sessions.ts"
import type { Querying } from "../../sql/views.ts"
import {
  isDue,
  markFailed,
  markFinished,
  type PendingSession,
  pendingSessions,
  readNote,
  writeNote,
} from "../checkpoints.ts"
import type { Turn } from "./conversation.ts"
import { inGroups, openTurns } from "./reading.ts"
import { classify, conflicts, perceived } from "./session-stages.ts"
import { type Findings, MODEL_STAGES, type Request, type Stage, type StageName } from "./stage.ts"
import { labelledItems, saveFindings } from "./store.ts"
import { friction, trajectory } from "./turn-stages.ts"

export const ModelStageReport = Schema.Struct({
  pipeline: Schema.Literal(...MODEL_STAGES),
  model: Schema.NullOr(Schema.String),
  /** Sessions that wait for this stage, and those of them that this run takes on. */
  candidates: Schema.Number,
  capped_candidates: Schema.Number,
  /** Planned in a dry run, else answered. */
  llm_calls: Schema.Number,
  estimated_input_tokens: Schema.Number,
  estimated_output_tokens: Schema.Number,
  estimated_cost_usd: Schema.NullOr(Schema.Number),
  max_sessions_per_run: Schema.Number,
  max_cost_usd_per_run: Schema.Number,
  since_days: Schema.Number,
  limit: Schema.NullOr(Schema.Number),
  dry_run: Schema.Boolean,
  sessions_finished: Schema.Number,
  sessions_failed: Schema.Number,
  /** Left out because they failed lately, or five times. */
  sessions_deferred: Schema.Number,
})
export type ModelStageReport = typeof ModelStageReport.Type

export interface ModelRunOptions {
  readonly stages: ReadonlyArray<StageName>
  readonly dryRun: boolean
  readonly sinceDays: number
  readonly limit: number | undefined
  readonly maxSessions: number
  readonly maxCostUsd: number
  /** Try sessions that failed again now, however often they have. */
  readonly retryFailed: boolean
}

export interface ModelRun {
  readonly stages: ReadonlyArray<ModelStageReport>
  readonly spentUsd: number
  readonly budgetExhausted: boolean
  readonly problems: ReadonlyArray<string>
}

const STAGES: Readonly<Record<StageName, Stage>> = { classify, trajectory, conflicts, friction, perceived }

const STEPS_AT_ONCE = 3000
const LONGEST_TRANSCRIPT = 800_000
/** Code and logs take more tokens than prose, and the answer needs room too. */
const CHARACTERS_PER_CONTEXT_TOKEN = 2.5
const STARVED_AFTER_RUNS = 3
const MOST_PROBLEMS = 5

/** One stage's share of a run. */
interface Lane {
  readonly stage: Stage
  readonly costOf: CostOf | undefined
  readonly waiting: ReadonlyMap<string, PendingSession>
  readonly report: { -readonly [Field in keyof ModelStageReport]: ModelStageReport[Field] }
  isShortOfBudget: boolean
}

/** One stage's work on one session. */
interface Job {
  readonly lane: Lane
  readonly session: PendingSession
  /** The key of every item that the session now has. */
  readonly items: ReadonlySet<string>
  readonly requests: ReadonlyArray<Request<unknown>>
  readonly requestsFor: (keys: ReadonlyArray<string>) => ReadonlyArray<Request<unknown>>
}

const openLane = (stage: Stage, options: ModelRunOptions) =>
  Effect.gen(function* () {
    const { dryRun, sinceDays, limit, maxSessions, maxCostUsd, retryFailed } = options
    const described = (yield* LanguageModel).describe(stage.size)
    // A dry run counts the work even with no model to price it for.
    const model = yield* dryRun
      ? Effect.catchTag(described, "model_not_set", () => Effect.succeed(undefined))
      : described
    if (!dryRun && model && !model.costOf) return yield* unpriced(model.id)
    const now = yield* Clock.currentTimeMillis
    const pending = yield* (yield* Corpus).catalog.read(pendingSessions(stage.name, now - sinceDays * DAY_MS))
    const due = pending.filter((session) => retryFailed || isDue(session, now))
    const lane: Lane = {
      stage,
      costOf: model?.costOf,
      waiting: new Map(due.map((session) => [session.id, session])),
      isShortOfBudget: false,
      report: {
        pipeline: stage.name,
        model: model?.id ?? null,
        candidates: due.length,
        capped_candidates: 0,
        llm_calls: 0,
        estimated_input_tokens: 0,
        estimated_output_tokens: 0,
        estimated_cost_usd: model?.costOf ? 0 : null,
        max_sessions_per_run: maxSessions,
        max_cost_usd_per_run: maxCostUsd,
        since_days: sinceDays,
        limit: limit ?? null,
        dry_run: dryRun,
        sessions_finished: 0,
        sessions_failed: 0,
        sessions_deferred: pending.length - due.length,
      },
    }
    return lane
  })

const hasRoom = ({ report }: Lane): boolean =>
  report.capped_candidates < Math.min(report.max_sessions_per_run, report.limit ?? Number.POSITIVE_INFINITY)

/** Works out a session's calls and adds them to the estimate. One that needs none does not count against the cap. */
const planJob = (lane: Lane, session: PendingSession, turns: ReadonlyArray<Turn>, characters: number) =>
  Effect.gen(function* () {
    const { stage, report, costOf } = lane
    const labelled = yield* (yield* Corpus).catalog.read(labelledItems(stage.name, session.id))
    const items = new Set<string>()
    const requests = stage.plan(turns, { characters, isPending: (key) => items.add(key) && !labelled.has(key) })
    if (requests.length === 0) report.candidates--
    else report.capped_candidates++
    for (const { input } of requests) {
      const inputTokens = likelyTokensIn(stage.instructions.length + input.length)
      const outputTokens = stage.likelyOutputTokens
      report.estimated_input_tokens += inputTokens
      report.estimated_output_tokens += outputTokens
      if (costOf) report.estimated_cost_usd = (report.estimated_cost_usd ?? 0) + costOf({ inputTokens, outputTokens })
      if (report.dry_run) report.llm_calls++
    }
    const requestsFor = (keys: ReadonlyArray<string>) =>
      stage.plan(turns, { characters, isPending: (key) => keys.includes(key) })
    const job: Job = { lane, session, items, requests, requestsFor }
    return job
  })

/** Makes one call and stores its findings at once, so that a kill never costs an answer that has arrived. */
const settle = (
  job: Job,
  request: Request<unknown>,
  budget: Budget,
  isLastTry = false,
): Effect.Effect<void, Fault, LanguageModel | Corpus> =>
  Effect.gen(function* () {
    const { stage, report } = job.lane
    const found: Findings = yield* (yield* LanguageModel).ask({ ...stage, input: request.input, budget }).pipe(
      Effect.map(({ value }) => request.read(value)),
      Effect.catchTag("model_answer_refused", () => Effect.succeed(request.unanswered)),
    )
    report.llm_calls++
    const findings = isLastTry ? new Map([...request.unanswered, ...found]) : found
    const where = { stage: stage.name, session: job.session.id, items: job.items }
    yield* (yield* Corpus).catalog.write(saveFindings(where, findings, yield* Clock.currentTimeMillis))
    const missing = request.keys.filter((key) => !findings.has(key))
    for (const again of missing.length > 0 ? job.requestsFor(missing) : []) yield* settle(job, again, budget, true)
  })

/** Counts the runs in a row in which the ceiling let a stage do nothing, and says so from the third. */
const starvation = ({ stage, report, isShortOfBudget }: Lane) =>
  Effect.gen(function* () {
    const name = `${stage.name} starved`
    const runs = isShortOfBudget && report.llm_calls === 0 ? Number((yield* readNote(name)) ?? 0) + 1 : 0
    yield* writeNote(name, String(runs))
    return runs < STARVED_AFTER_RUNS ? [] : [`${stage.name} has had no room under the cost ceiling for ${runs} runs`]
  })

export const runModelStages = (
  options: ModelRunOptions,
): Effect.Effect<ModelRun, Fault, Querying | LanguageModel | Redactor | Feedback> =>
  Effect.gen(function* () {
    const [{ catalog }, settings, feedback] = yield* Effect.all([Corpus, Settings, Feedback])
    const lanes = yield* Effect.forEach(options.stages, (name) => openLane(STAGES[name], options))
    const budget = yield* makeBudget(options.maxCostUsd)
    const turn = yield* Effect.makeSemaphore(yield* settings.get(concurrentCalls))
    const characters = Math.min(LONGEST_TRANSCRIPT, (yield* settings.get(contextTokens)) * CHARACTERS_PER_CONTEXT_TOKEN)
    const answered = () => lanes.reduce((sum, { report }) => sum + report.llm_calls, 0)
    const problems = new Set<string>()
    // Set by a fault that every later call would meet too. Calls under way still finish, since they are paid for.
    let stoppedBy: Fault | undefined

    const attempt = (job: Job, request: Request<unknown>) =>
      Effect.suspend(() =>
        stoppedBy
          ? Effect.succeed("unsent")
          : settle(job, request, budget).pipe(
              Effect.tap(() => feedback.progress(`asking the model: ${counted(answered(), "answer")}`)),
              Effect.as("settled"),
              Effect.catchAll((error) => {
                if (error._tag === "budget_spent") {
                  job.lane.isShortOfBudget = true
                  return Effect.succeed("unsent")
                }
                const isOwnFault = error._tag === "model_answer_malformed" || error._tag === "model_request_rejected"
                if (!isOwnFault) stoppedBy ??= error
                problems.add(isOwnFault ? `${job.lane.stage.name}: ${error.message}` : error.message)
                return Effect.succeed(isOwnFault || error._tag === "model_unavailable" ? "failed" : "unsent")
              }),
            ),
      ).pipe(turn.withPermits(1))

    const runJob = (job: Job) =>
      Effect.gen(function* () {
        const { lane, session, items } = job
        const stage = lane.stage.name
        const ends = yield* Effect.forEach(job.requests, (each) => attempt(job, each), { concurrency: "unbounded" })
        const now = yield* Clock.currentTimeMillis
        if (ends.includes("failed")) {
          lane.report.sessions_failed++
          yield* catalog.write(markFailed(stage, session, now))
        } else if (!ends.includes("unsent")) {
          if (ends.length > 0) lane.report.sessions_finished++
          const prune = saveFindings({ stage, session: session.id, items }, new Map(), now)
          yield* catalog.write(Effect.zipRight(prune, markFinished(stage, [session])))
        }
      })

    const wanting = (id: string) => lanes.filter((lane) => hasRoom(lane) && lane.waiting.has(id))
    const sessions = (yield* listSessions({})).flatMap(({ id }) => wanting(id)[0]?.waiting.get(id) ?? [])
    const readTurns = sessions.length === 0 ? undefined : yield* openTurns("whole")
    for (const group of inGroups(sessions, STEPS_AT_ONCE)) {
      const wanted = group.filter(({ id }) => wanting(id).length > 0)
      if (stoppedBy || !readTurns || wanted.length === 0) continue
      const turns = yield* readTurns(wanted)
      const jobs: Array<Job> = []
      for (const session of wanted) {
        for (const lane of wanting(session.id)) {
          jobs.push(
            yield* planJob(lane, lane.waiting.get(session.id) ?? session, turns.get(session.id) ?? [], characters),
          )
        }
      }
      if (!options.dryRun) yield* Effect.forEach(jobs, runJob, { concurrency: "unbounded", discard: true })
    }
    if (stoppedBy && answered() === 0) return yield* Effect.fail(stoppedBy)

    const starved = options.dryRun ? [] : yield* catalog.write(Effect.forEach(lanes, starvation))
    return {
      stages: lanes.map(({ report }) => report),
      spentUsd: yield* budget.spentUsd,
      budgetExhausted: lanes.some(({ isShortOfBudget }) => isShortOfBudget),
      problems: [...[...problems].slice(-MOST_PROBLEMS), ...starved.flat()],
    }
  }).pipe(Effect.scoped)
