import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Feedback, Redactor } from "../../contract/mod.ts"
import { costCeiling, type LanguageModel, type ModelError } from "../../model/mod.ts"
import { counted, Strings } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { findNumber, type LocalDatabases } from "../../store/mod.ts"
import { Corpus, holdLock, readCatalog, writeCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { inGroups } from "../rules/groups.ts"
import { maxSessionsSetting } from "../settings.ts"
import type { Querying } from "../sql/views.ts"
import { markFinished, pendingSessions } from "./checkpoints.ts"
import { ModelStageReport } from "./labels/model-plan.ts"
import { runModelStages } from "./labels/model-run.ts"
import { openTurns } from "./labels/reading.ts"
import type { StageName } from "./labels/stage.ts"
import { FRICTION_RULES, saveFindings } from "./labels/store.ts"
import { frictionByRules } from "./labels/turn-stages.ts"
import { type Outcome, runStructuralStage, type StructuralStage } from "./structure/stages.ts"

const STEPS_AT_ONCE = 100_000

/** Labels friction by rule in every session that changed. It is free, so no window or cap applies. */
const runFrictionRules: Effect.Effect<Outcome, CorpusFault, Querying | Redactor> = Effect.gen(function* () {
  const sessions = yield* readCatalog(pendingSessions(FRICTION_RULES))
  if (sessions.length > 0) {
    const readTurns = yield* openTurns("outline")
    const now = yield* Clock.currentTimeMillis
    for (const group of inGroups(sessions, STEPS_AT_ONCE, ({ steps }) => steps)) {
      const turns = yield* readTurns(group)
      const save = Effect.forEach(group, ({ id }) => {
        const findings = frictionByRules(turns.get(id) ?? [])
        return saveFindings({ stage: FRICTION_RULES, session: id, items: findings.keys() }, findings, now)
      })
      yield* writeCatalog(Effect.zipRight(save, markFinished(FRICTION_RULES, group)))
    }
  }
  const found = yield* readCatalog(findNumber`select count(*) from labels where stage = ${FRICTION_RULES}`)
  const note = `friction in ${counted(found, "turn")}`
  return { status: sessions.length > 0 ? ("ran" as const) : ("unchanged" as const), note }
}).pipe(Effect.scoped)

export const AnalysisReport = Schema.Struct({
  dry_run: Schema.Boolean,
  /** The stages that need no model. They run in a dry run too. */
  free_stages: Schema.Array(
    Schema.Struct({
      pipeline: Schema.String,
      status: Schema.Literal("ran", "unchanged", "skipped"),
      note: Schema.String,
    }),
  ),
  model_stages: Schema.Array(ModelStageReport),
  budget_exhausted: Schema.Boolean,
  llm_spent_usd: Schema.Number,
  problems: Strings,
})
export type AnalysisReport = typeof AnalysisReport.Type

interface AnalysisOptions {
  readonly structural?: ReadonlyArray<StructuralStage>
  readonly forced?: ReadonlyArray<StructuralStage>
  readonly frictionRules?: boolean
  readonly modelStages?: ReadonlyArray<StageName>
  readonly dryRun: boolean
  readonly sinceDays?: number
  readonly limit?: number
  readonly maxSessions?: number
  readonly maxCostUsd?: number
  readonly retryFailed?: boolean
}

export const DEFAULT_SINCE_DAYS = 30

export type Analysing = Querying | LanguageModel | Redactor | Feedback | LocalDatabases

export const analyze = Effect.fnUntraced(function* ({
  structural = [],
  forced = [],
  modelStages = [],
  dryRun,
  ...options
}: AnalysisOptions): Effect.fn.Return<AnalysisReport, ModelError | CorpusFault, Analysing> {
  const [{ exists }, settings] = yield* Effect.all([Corpus, Settings])
  const holding = <A, E, R>(lock: string, isNeeded: boolean, work: Effect.Effect<A, E, R>) =>
    Effect.scoped(Effect.zipRight(exists && isNeeded ? holdLock(lock) : Effect.void, work))

  const grouping = Effect.forEach(structural, (pipeline) =>
    Effect.map(runStructuralStage(pipeline, forced.includes(pipeline)), (outcome) => ({ pipeline, ...outcome })),
  )
  const free_stages = [
    ...(yield* holding("structure", structural.length > 0, grouping)),
    ...(options.frictionRules ? [{ pipeline: FRICTION_RULES, ...(yield* runFrictionRules) }] : []),
  ]
  const labelling = runModelStages({
    stages: modelStages,
    dryRun,
    sinceDays: options.sinceDays ?? DEFAULT_SINCE_DAYS,
    limit: options.limit,
    maxSessions: options.maxSessions ?? (yield* settings.get(maxSessionsSetting)),
    maxCostUsd: options.maxCostUsd ?? (yield* settings.get(costCeiling)),
    retryFailed: options.retryFailed ?? false,
  })
  // Two runs at once would each pay for the same sessions.
  const run = yield* holding("labels", !dryRun && modelStages.length > 0, labelling)
  return {
    dry_run: dryRun,
    free_stages,
    model_stages: run.stages,
    budget_exhausted: run.budgetExhausted,
    llm_spent_usd: run.spentUsd,
    problems: run.problems,
  }
})
