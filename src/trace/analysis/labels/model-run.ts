// Runs the model stages together, newest session first, so that each is read once and all share the ceiling alike.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { Feedback } from "../../../contract/mod.ts"
import {
  type Budget,
  concurrentCalls,
  contextTokens,
  LanguageModel,
  type ModelError,
  makeBudget,
} from "../../../model/mod.ts"
import { counted, sumOf } from "../../../platform/mod.ts"
import { Settings } from "../../../project/mod.ts"
import { type Corpus, writeCatalog } from "../../corpus/corpus.ts"
import type { CorpusFault } from "../../errors.ts"
import { inGroups } from "../../rules/groups.ts"
import { listSessions } from "../../storage/sessions.ts"
import { markFailed, markFinished, readNote, writeNote } from "../checkpoints.ts"
import { hasRoom, type Job, type ModelRunOptions, openStageRun, planJob, type StageRun } from "./model-plan.ts"
import { openTurns } from "./reading.ts"
import { classify, conflicts, perceived } from "./session-stages.ts"
import type { Findings, Request, Stage, StageName } from "./stage.ts"
import { saveFindings } from "./store.ts"
import { friction, trajectory } from "./turn-stages.ts"

const STAGES: Readonly<Record<StageName, Stage>> = { classify, trajectory, conflicts, friction, perceived }

const STEPS_AT_ONCE = 3000
const LONGEST_TRANSCRIPT = 800_000
/** Code and logs take more tokens than prose, and the answer needs room too. */
const CHARACTERS_PER_CONTEXT_TOKEN = 2.5
const STARVED_AFTER_RUNS = 3
const MOST_PROBLEMS = 5

/** Makes one call and stores its findings at once, so that a kill never costs an answer that has arrived. */
const settle = (
  job: Job,
  request: Request<unknown>,
  budget: Budget,
  isLastTry = false,
): Effect.Effect<void, ModelError | CorpusFault, LanguageModel | Corpus> =>
  Effect.gen(function* () {
    const { stage, report } = job.stageRun
    const found: Findings = yield* (yield* LanguageModel).ask({ ...stage, input: request.input, budget }).pipe(
      Effect.map(({ value }) => request.read(value)),
      Effect.catchTag("model_answer_refused", () => Effect.succeed(request.unanswered)),
    )
    report.llm_calls++
    const findings = isLastTry ? new Map([...request.unanswered, ...found]) : found
    const where = { stage: stage.name, session: job.session.id, items: job.items }
    yield* writeCatalog(saveFindings(where, findings, yield* Clock.currentTimeMillis))
    const missing = request.keys.filter((key) => !findings.has(key))
    for (const again of missing.length > 0 ? job.requestsFor(missing) : []) yield* settle(job, again, budget, true)
  })

/** Counts the runs in a row in which the ceiling let a stage do nothing, and says so from the third. */
const starvation = Effect.fnUntraced(function* ({ stage, report, isShortOfBudget }: StageRun) {
  const name = `${stage.name} starved`
  const runs = isShortOfBudget && report.llm_calls === 0 ? Number((yield* readNote(name)) ?? 0) + 1 : 0
  yield* writeNote(name, String(runs))
  return runs < STARVED_AFTER_RUNS ? [] : [`${stage.name} has had no room under the cost ceiling for ${runs} runs`]
})

export const runModelStages = Effect.fnUntraced(function* (options: ModelRunOptions) {
  const [settings, feedback] = yield* Effect.all([Settings, Feedback])
  const stageRuns = yield* Effect.forEach(options.stages, (name) => openStageRun(STAGES[name], options))
  const budget = yield* makeBudget(options.maxCostUsd)
  const turn = yield* Effect.makeSemaphore(yield* settings.get(concurrentCalls))
  const characters = Math.min(LONGEST_TRANSCRIPT, (yield* settings.get(contextTokens)) * CHARACTERS_PER_CONTEXT_TOKEN)
  const answered = () => sumOf(stageRuns, ({ report }) => report.llm_calls)
  const problems = new Set<string>()
  // Set by a fault that every later call would meet too. Calls under way still finish, since they are paid for.
  let stoppedBy: ModelError | CorpusFault | undefined

  const attempt = (job: Job, request: Request<unknown>) =>
    Effect.suspend(() =>
      stoppedBy
        ? Effect.succeed("unsent")
        : settle(job, request, budget).pipe(
            Effect.tap(() => feedback.progress(`asking the model: ${counted(answered(), "answer")}`)),
            Effect.as("settled"),
            Effect.catchAll((error) => {
              if (error._tag === "budget_spent") {
                job.stageRun.isShortOfBudget = true
                return Effect.succeed("unsent")
              }
              const isOwnFault = error._tag === "model_answer_malformed" || error._tag === "model_request_rejected"
              if (!isOwnFault) stoppedBy ??= error
              problems.add(isOwnFault ? `${job.stageRun.stage.name}: ${error.message}` : error.message)
              return Effect.succeed(isOwnFault || error._tag === "model_unavailable" ? "failed" : "unsent")
            }),
          ),
    ).pipe(turn.withPermits(1))

  const runJob = Effect.fnUntraced(function* (job: Job) {
    const { stageRun, session, items } = job
    const stage = stageRun.stage.name
    const ends = yield* Effect.forEach(job.requests, (each) => attempt(job, each), { concurrency: "unbounded" })
    const now = yield* Clock.currentTimeMillis
    if (ends.includes("failed")) {
      stageRun.report.sessions_failed++
      yield* writeCatalog(markFailed(stage, session, now))
    } else if (!ends.includes("unsent")) {
      if (ends.length > 0) stageRun.report.sessions_finished++
      const prune = saveFindings({ stage, session: session.id, items }, new Map(), now)
      yield* writeCatalog(Effect.zipRight(prune, markFinished(stage, [session])))
    }
  })

  const wanting = (id: string) => stageRuns.filter((stageRun) => hasRoom(stageRun) && stageRun.waiting.has(id))
  const sessions = (yield* listSessions({})).flatMap(({ id }) => wanting(id)[0]?.waiting.get(id) ?? [])
  const readTurns = sessions.length === 0 ? undefined : yield* openTurns("whole")
  for (const group of inGroups(sessions, STEPS_AT_ONCE, ({ steps }) => steps)) {
    const wanted = group.filter(({ id }) => wanting(id).length > 0)
    if (stoppedBy || !readTurns || wanted.length === 0) continue
    const turns = yield* readTurns(wanted)
    const jobs: Array<Job> = []
    for (const session of wanted) {
      for (const stageRun of wanting(session.id)) {
        jobs.push(
          yield* planJob(
            stageRun,
            stageRun.waiting.get(session.id) ?? session,
            turns.get(session.id) ?? [],
            characters,
          ),
        )
      }
    }
    if (!options.dryRun) yield* Effect.forEach(jobs, runJob, { concurrency: "unbounded", discard: true })
  }
  if (stoppedBy && answered() === 0) return yield* Effect.fail(stoppedBy)

  const starved = options.dryRun ? [] : yield* writeCatalog(Effect.forEach(stageRuns, starvation))
  return {
    stages: stageRuns.map(({ report }) => report),
    spentUsd: yield* budget.spentUsd,
    budgetExhausted: stageRuns.some(({ isShortOfBudget }) => isShortOfBudget),
    problems: [...[...problems].slice(-MOST_PROBLEMS), ...starved.flat()],
  }
}, Effect.scoped)
