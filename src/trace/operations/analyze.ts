import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  isStale,
  notReadField,
  operation,
  optional,
  toggle,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { modelErrors } from "../../model/mod.ts"
import { columns, compact, counted, dollars, grouped, type Style, sumOf, wrap } from "../../platform/mod.ts"
import { AnalysisReport, analyze, DEFAULT_SINCE_DAYS } from "../analysis/analyze.ts"
import { MODEL_STAGES } from "../analysis/labels/stage.ts"
import { STRUCTURAL_STAGES } from "../analysis/structure/stages.ts"
import { corpusErrors } from "../errors.ts"
import { smallDollars } from "../text/reports.ts"
import { answering, ceilingField, corpusFlag, flagsOf, readerFields } from "./shared.ts"

const Input = Schema.Struct({
  dry_run: withDefault(Schema.Boolean, true, "only estimate the model stages; --no-dry-run sends them, and pays"),
  since_days: withDefault(wholeNumber(0), DEFAULT_SINCE_DAYS, "model stages take sessions active in this many days"),
  limit: optional(wholeNumber(1), "each model stage takes at most this many sessions, newest first"),
  max_sessions: optional(wholeNumber(1), "a ceiling on the same number (default: trace.max_sessions, 50)"),
  ...ceilingField,
  retry_failed: toggle("try sessions that failed again now, however often they have"),
  structural_only: toggle("only cluster, terms and community"),
  llm_only: toggle("only classify, trajectory, conflicts, friction and perceived"),
  skip_cluster: toggle("do not group messages into topics"),
  skip_terms: toggle("do not name the topics"),
  skip_community: toggle("do not group sessions"),
  skip_classify: toggle("do not label sessions' goals and outcomes"),
  skip_trajectory: toggle("do not follow sentiment from turn to turn"),
  skip_conflicts: toggle("do not look for opposed stances"),
  skip_friction: toggle("do not label friction, by rule or by model"),
  skip_perceived: toggle("do not look for errors that the user noticed"),
  force_cluster: toggle("group messages again although no vector changed"),
  force_community: toggle("group sessions again although no vector changed"),
  ...readerFields,
})
type Input = typeof Input.Type

const run = (input: Input) =>
  Effect.gen(function* () {
    const structural = STRUCTURAL_STAGES.filter((name) => !input.llm_only && !input[`skip_${name}`])
    const modelStages = MODEL_STAGES.filter((name) => !input.structural_only && !input[`skip_${name}`])
    const forced = (["cluster", "community"] as const).filter((name) => input[`force_${name}`])
    if (structural.length + modelStages.length === 0) {
      return yield* new BadUsage({ message: "these flags leave no stage to run", hint: command`trace analyze --help` })
    }
    const idle = forced.find((name) => !structural.includes(name))
    if (idle) return yield* new BadUsage({ message: `--force-${idle} names a stage that another flag leaves out` })
    return yield* analyze({
      structural,
      forced,
      modelStages,
      frictionRules: modelStages.includes("friction"),
      dryRun: input.dry_run,
      sinceDays: input.since_days,
      limit: input.limit,
      maxSessions: input.max_sessions,
      maxCostUsd: input.max_cost_usd,
      retryFailed: input.retry_failed,
    })
  }).pipe(answering(input))

/** The same choices again, for real. */
const realRun = ({ since_days, refresh, ...input }: Input): string => {
  const days = since_days === DEFAULT_SINCE_DAYS ? undefined : since_days
  const flags = flagsOf({ since_days: days, ...input, dry_run: false, force_cluster: false, force_community: false })
  return command`trace analyze --no-dry-run ${flags} ${refresh ? undefined : "--no-refresh"}`
}

const modelLines = (report: AnalysisReport, style: Style): ReadonlyArray<string> => {
  const { dry_run, model_stages: stages } = report
  const [first] = stages
  if (first === undefined) return []
  const deferred = Math.max(...stages.map(({ sessions_deferred }) => sessions_deferred))
  const waiting = deferred > 0 ? [`${counted(deferred, "session")} failed before; --retry-failed tries them now.`] : []
  if (stages.every(({ candidates }) => candidates === 0)) {
    return [
      `No session of the last ${counted(first.since_days, "day")} waits for a model stage; --since-days looks further.`,
      ...waiting,
    ]
  }
  const rows = stages.map((stage) => [
    stage.pipeline,
    `${grouped(dry_run ? stage.capped_candidates : stage.sessions_finished)} of ${grouped(stage.candidates)}`,
    grouped(stage.llm_calls),
    dry_run ? compact(stage.estimated_input_tokens + stage.estimated_output_tokens) : grouped(stage.sessions_failed),
    ...(dry_run ? [stage.estimated_cost_usd === null ? "?" : smallDollars(stage.estimated_cost_usd)] : []),
    stage.model ?? "none set",
  ])
  const ceiling = dollars(first.max_cost_usd_per_run)
  const costs = stages.flatMap(({ estimated_cost_usd }) => estimated_cost_usd ?? [])
  const estimate =
    costs.length === stages.length
      ? `A real run would cost about ${smallDollars(sumOf(costs, Number))}, and never over ${ceiling}.`
      : `A real run needs ${first.model === null ? "a language model: the settings model.base_url and model.id" : "each model's price, in the setting prices"}.`
  const spent = `Spent ${smallDollars(report.llm_spent_usd)} of at most ${ceiling}.`
  const closing = dry_run
    ? `Dry run: nothing was sent. ${estimate}`
    : `${spent}${report.budget_exhausted ? " Some calls might not have fitted, and wait for the next run." : ""}`
  const header = ["model stage", "sessions", "calls", ...(dry_run ? ["tokens", "cost"] : ["failed"]), "model"]
  return [
    ...columns(style, rows, { header, right: dry_run ? [1, 2, 3, 4] : [1, 2, 3] }),
    ...wrap(closing, style.width),
    ...waiting,
  ]
}

const nextStep = ({ dry_run, free_stages, model_stages, budget_exhausted }: AnalysisReport, input: Input): string => {
  const root = corpusFlag(input.corpus_root)
  if (free_stages.some(({ pipeline, status }) => pipeline !== "terms" && status === "skipped")) {
    return command`trace embed --all ${root}`
  }
  const isPlanned = dry_run && model_stages.some(({ llm_calls, model }) => llm_calls > 0 && model !== null)
  if (isPlanned || budget_exhausted) return realRun(input)
  return root.length === 0 ? command`digest` : command`trace query ${"from friction_counts(30)"} ${root}`
}

export const traceAnalyze = operation({
  path: "trace analyze",
  description: "find topics and friction for free, and with --no-dry-run send redacted sessions to a model for labels",
  effect: "writes",
  localOnly: true,
  input: Input,
  cli: { negatable: ["dry_run", "refresh"] },
  output: Schema.Struct({ ...AnalysisReport.fields, ...notReadField }),
  errors: [...corpusErrors, ...modelErrors, BadUsage],
  run,
  isPartial: (report) => report.problems.length > 0 || report.budget_exhausted || isStale(report),
  table: ({ free_stages, model_stages }) => {
    const stages: ReadonlyArray<Readonly<Record<string, unknown>>> = [...free_stages, ...model_stages]
    const fields = [...new Set(stages.flatMap(Object.keys))]
    return { columns: fields, rows: stages.map((stage) => fields.map((field) => stage[field] ?? null)) }
  },
  render: (report, style, input) => [
    ...columns(
      style,
      report.free_stages.map(({ pipeline, status, note }) => [pipeline, style.dim(status), note]),
    ),
    report.free_stages.length > 0 && report.model_stages.length > 0 && "",
    ...modelLines(report, style),
    ...report.problems.flatMap((problem) => wrap(problem, style.width).map(style.yellow)),
    style.next(nextStep(report, input)),
  ],
})
