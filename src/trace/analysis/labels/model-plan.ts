// Which sessions a model stage takes on, the calls that they need, and what those should cost.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type CostOf, LanguageModel, likelyTokensIn, unpriced } from "../../../model/mod.ts"
import { DAY_MS, NumberOrNull, StringOrNull } from "../../../platform/mod.ts"
import { readCatalog } from "../../corpus/corpus.ts"
import { isDue, type PendingSession, pendingSessions } from "../checkpoints.ts"
import type { Turn } from "./conversation.ts"
import { MODEL_STAGES, type Request, type Stage, type StageName } from "./stage.ts"
import { labelledItems } from "./store.ts"

export const ModelStageReport = Schema.Struct({
  pipeline: Schema.Literal(...MODEL_STAGES),
  model: StringOrNull,
  /** Sessions that wait for this stage (some beyond the cap may need no call), and those that this run takes on. */
  candidates: Schema.Number,
  capped_candidates: Schema.Number,
  /** Planned in a dry run, else answered. */
  llm_calls: Schema.Number,
  estimated_input_tokens: Schema.Number,
  estimated_output_tokens: Schema.Number,
  estimated_cost_usd: NumberOrNull,
  max_sessions_per_run: Schema.Number,
  max_cost_usd_per_run: Schema.Number,
  since_days: Schema.Number,
  limit: NumberOrNull,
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

/** One stage within a run: the sessions that wait for it, and its report so far. */
export interface StageRun {
  readonly stage: Stage
  readonly costOf: CostOf | undefined
  readonly waiting: ReadonlyMap<string, PendingSession>
  readonly report: { -readonly [Field in keyof ModelStageReport]: ModelStageReport[Field] }
  isShortOfBudget: boolean
}

/** One stage's work on one session. */
export interface Job {
  readonly stageRun: StageRun
  readonly session: PendingSession
  /** The key of every item that the session now has. */
  readonly items: ReadonlySet<string>
  readonly requests: ReadonlyArray<Request<unknown>>
  readonly requestsFor: (keys: ReadonlyArray<string>) => ReadonlyArray<Request<unknown>>
}

export const openStageRun = Effect.fnUntraced(function* (stage: Stage, options: ModelRunOptions) {
  const { dryRun, sinceDays, limit, maxSessions, maxCostUsd, retryFailed } = options
  const described = (yield* LanguageModel).describe(stage.size)
  // A dry run counts the work even with no model to price it for.
  const model = yield* dryRun ? Effect.catchTag(described, "model_not_set", () => Effect.succeed(undefined)) : described
  if (!dryRun && model && !model.costOf) return yield* unpriced(model.id)
  const now = yield* Clock.currentTimeMillis
  const pending = yield* readCatalog(pendingSessions(stage.name, now - sinceDays * DAY_MS))
  const due = pending.filter((session) => retryFailed || isDue(session, now))
  const stageRun: StageRun = {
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
  return stageRun
})

export const hasRoom = ({ report }: StageRun): boolean =>
  report.capped_candidates < Math.min(report.max_sessions_per_run, report.limit ?? Number.POSITIVE_INFINITY)

/** Works out a session's calls and adds them to the estimate. One that needs none does not count against the cap. */
export const planJob = Effect.fnUntraced(function* (
  stageRun: StageRun,
  session: PendingSession,
  turns: ReadonlyArray<Turn>,
  characters: number,
) {
  const { stage, report, costOf } = stageRun
  const labelled = yield* readCatalog(labelledItems(stage.name, session.id))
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
  const job: Job = { stageRun, session, items, requests, requestsFor }
  return job
})
