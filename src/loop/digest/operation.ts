import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  isStale,
  notReadField,
  operation,
  refreshField,
  toggle,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { PendingProposal, pendingProposals } from "../../engine/mod.ts"
import { Graph } from "../../graph/mod.ts"
import { columns, counted, DAY_MS, StringOrNull, type Style, wrap } from "../../platform/mod.ts"
import { Caller, callerRepository, catchUp, projectErrors } from "../../project/mod.ts"
import { isOnServer } from "../../store/mod.ts"
import { Overview, taskOverview } from "../../task/mod.ts"
import {
  askedPlaces,
  corpusErrors,
  Freshness,
  inFreshCorpus,
  listSessions,
  placeOfRepository,
  SearchedFolder,
  UnreadableFile,
} from "../../trace/mod.ts"
import { Lesson } from "../lessons/lesson.ts"
import { learnList } from "../lessons/operations/list.ts"
import { rejudge } from "../lessons/rejudging.ts"
import { lessonRows } from "../lessons/text.ts"
import { LatestRun, RunReport } from "../runs/report.ts"
import { runSection } from "../runs/text.ts"
import { Activity, activityOf } from "./activity.ts"
import { activitySections, shortDate } from "./activity-text.ts"
import { onSample } from "./sample.ts"

export const MemoryDigest = Schema.Struct({
  entities: Schema.Number,
  claims: Schema.Number,
  /** Rules and decisions that agents wrote, and no person has accepted. */
  rules_waiting: Schema.Number,
  lessons_waiting: Schema.Number,
  /** The best borne out of them. */
  lessons: Schema.Array(Lesson),
  /** Accepted lessons that later sessions contradict, and hooks no longer tell. */
  lessons_silenced: Schema.Array(Lesson),
})
type MemoryDigest = typeof MemoryDigest.Type

const LESSONS_SHOWN = 3

export const memoryDigest = Effect.gen(function* () {
  const { counts, rules_waiting } = yield* Graph.status()
  const { entities, claims } = counts
  const { lessons } = yield* learnList.serve({ status: "any" })
  const waiting = lessons.filter(({ status }) => status === "waiting")
  return {
    ...{ entities, claims, rules_waiting, lessons_waiting: waiting.length, lessons: waiting.slice(0, LESSONS_SHOWN) },
    lessons_silenced: lessons.filter(({ status, silenced }) => status === "accepted" && silenced === "contradicted"),
  }
}).pipe(Effect.catchTag("usage", Effect.die))

export const memorySection = (
  { entities, claims, rules_waiting, lessons_waiting, lessons, lessons_silenced }: MemoryDigest,
  style: Style,
): ReadonlyArray<string> => {
  const tally = [
    ...(claims > 0 ? [`${counted(claims, "claim")} about ${counted(entities, "entity", "entities")}`] : []),
    ...(lessons_waiting > 0 ? [`${counted(lessons_waiting, "lesson")} waiting for review`] : []),
  ]
  const waiting = `${counted(rules_waiting, "rule or decision from an agent waits", "rules and decisions from agents wait")} for you`
  return tally.length === 0
    ? []
    : [
        `${style.bold("Memory")} ${style.dim(tally.join(", "))}`,
        ...lessonRows(lessons, style),
        ...(lessons_silenced.length > 0
          ? [
              `  ${style.yellow(`${counted(lessons_silenced.length, "accepted lesson is", "accepted lessons are")} no longer told, since later sessions contradict ${lessons_silenced.length > 1 ? "them" : "it"}:`)}`,
              ...lessonRows(lessons_silenced.slice(0, LESSONS_SHOWN), style),
            ]
          : []),
        ...(rules_waiting > 0 ? [`  ${waiting}: ${command`graph rules --waiting`}`] : []),
      ]
}

/** The project's tasks in a line, then what is ready and what has gone stale. */
export const taskSection = ({ counts, ready, stale }: Overview, style: Style): ReadonlyArray<string> => {
  const tally = Object.entries(counts).flatMap(([state, count]) =>
    count > 0 && state !== "cancelled" ? [`${count} ${state.replace("_", " ")}`] : [],
  )
  const rows = [
    ...ready.map(({ id, title }) => [style.green("ready"), id, title]),
    ...stale.map(({ id, title }) => [style.yellow("stale"), id, title]),
  ]
  return tally.length === 0
    ? []
    : [`${style.bold("Tasks")} ${style.dim(tally.join(", "))}`, ...columns(style, rows, { indent: 2 })]
}

const PROPOSALS_SHOWN = 3

export const proposalSection = (proposals: ReadonlyArray<PendingProposal>, style: Style): ReadonlyArray<string> =>
  proposals.length === 0
    ? []
    : [
        `${style.bold("Waiting for your approval")} ${style.dim(`${proposals.length}; see ${command`engine status`}`)}`,
        ...columns(
          style,
          proposals.slice(0, PROPOSALS_SHOWN).map(({ id, summary }) => [style.yellow(id), summary]),
          { indent: 2 },
        ),
      ]

const Digest = Schema.Struct({
  /** The repository or project that it is about; null for every session. */
  scope: StringOrNull,
  /** The activity is that of the sample that Orlop ships, because the user has none. */
  sample: Schema.Boolean,
  /** False if the latest may be missing: with `--no-refresh`, or for the reason in `not_read`. */
  refreshed: Schema.Boolean,
  sources: Schema.Array(SearchedFolder),
  unreadable: Schema.Array(UnreadableFile),
  bad_lines: Schema.Number,
  activity: Activity,
  tasks: Overview,
  memory: MemoryDigest,
  /** The project's latest run, if it goes on or ended in the last week. */
  run: Schema.NullOr(RunReport),
  /** What the engine may not do until a person approves it. */
  proposals: Schema.Array(PendingProposal),
  ...notReadField,
})
type Digest = typeof Digest.Type

const RUN_SHOWN_MS = 7 * DAY_MS

const recentRun = Effect.gen(function* () {
  const [report, now] = [yield* (yield* LatestRun).report, yield* Clock.currentTimeMillis]
  return report && (report.ended_at === null || now - Date.parse(report.ended_at) < RUN_SHOWN_MS) ? report : null
})

const TASKS_SHOWN = 3
const WIDEST = 100

/** The project that was asked for, else this repository if it has sessions, else everything. */
const scopeFor = Effect.fnUntraced(function* (all: boolean) {
  const everything = { scope: null, selection: {} }
  if (all) return everything
  const caller = yield* Caller
  const asked = yield* askedPlaces
  if (asked) return { scope: caller.project?.ref ?? null, selection: { places: asked } }
  const repository = yield* callerRepository
  if (!repository) return everything
  const selection = { places: [yield* placeOfRepository(repository)] }
  return (yield* listSessions(selection, { limit: 1 })).length > 0 ? { scope: repository.name, selection } : everything
})

const heading = ({ scope, sample, sources, activity }: Digest, style: Style): ReadonlyArray<string> => {
  const { since, until, is_recent } = activity
  const [firstYear, year] = [since.slice(0, 4), until.slice(0, 4)]
  const period = `${shortDate(since)}${firstYear === year ? "" : ` ${firstYear}`} to ${shortDate(until)} ${year}`
  const title = `${style.bold(sample ? "Orlop: a made-up SAMPLE" : `Orlop: ${scope ?? "all sessions"}`)}  ${style.dim(period)}`
  if (!sample)
    return [
      title,
      ...(is_recent || activity.sessions === 0
        ? []
        : [style.dim("Nothing has run lately, so this is the latest period with data.")]),
    ]
  return [
    style.yellow("No transcripts of yours were found. Orlop looked in:"),
    ...sources.map(({ path }) => `  ${path}`),
    ...wrap("Set CLAUDE_CONFIG_DIR or CODEX_HOME if yours are elsewhere.", style.width),
    "",
    title,
  ]
}

const warnings = ({ not_read, bad_lines }: Digest, style: Style) => [
  ...(not_read ? [style.yellow("Some transcripts could not be read, so this is not the whole of it.")] : []),
  ...(bad_lines > 0
    ? [style.yellow(`${counted(bad_lines, "bad line")} skipped; \`${command`trace status`}\` says where.`)]
    : []),
]

const nextStep = ({ sample, activity, tasks, memory, scope }: Digest): string => {
  if (memory.lessons_waiting > 0) return command`learn review`
  if (tasks.counts.ready > 0) return command`task claim --next`
  if (sample) return command`setup`
  if (activity.failures.length > 0) return command`learn ${scope === null ? "--all" : undefined}`
  return scope === null ? command`trace list` : command`digest --all`
}

export const digest = operation({
  path: "digest",
  description: "read new transcripts, then show what your agents did, what it cost and what keeps failing",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    all: toggle("every session, not only this repository's"),
    days: withDefault(wholeNumber(1, 3660), 30, "how many days to cover"),
    ...refreshField,
  }),
  cli: { negatable: ["refresh"] },
  output: Digest,
  errors: [...corpusErrors, ...projectErrors],
  run: ({ all, days, refresh }) =>
    Effect.gen(function* () {
      const { at, sources, unreadable, badLines } = yield* Freshness
      const hasNone =
        at !== null && sources.every(({ files }) => files === 0) && (yield* listSessions({}, { limit: 1 })).length === 0
      const sampled = hasNone ? yield* onSample(activityOf({}, days)) : undefined
      const sample = sampled !== undefined
      const { scope, selection } = yield* scopeFor(all || sample)
      yield* catchUp({ limit: "3 seconds", withTotals: true })
      yield* rejudge
      return {
        scope,
        sample,
        refreshed: at !== null,
        sources,
        unreadable,
        bad_lines: badLines,
        activity: sampled ?? (yield* activityOf(selection, days)),
        tasks: yield* Effect.catchTag(taskOverview.serve({ limit: TASKS_SHOWN }), "usage", Effect.die),
        memory: yield* memoryDigest,
        run: yield* recentRun,
        // The engine asks whoever is at its own machine.
        proposals: (yield* isOnServer) ? [] : yield* pendingProposals,
      }
    }).pipe(inFreshCorpus({ refresh })),
  isPartial: isStale,
  render: (output, terminal) => {
    const style = { ...terminal, width: Math.min(terminal.width, WIDEST) }
    const [headline = [], ...activity] = activitySections(output.activity, style)
    const nothing = isStale(output) ? "No session could be read." : "No session has run here."
    const sections = [
      [...heading(output, style), ...(output.activity.sessions > 0 ? headline : [nothing])],
      ...(output.activity.sessions > 0 ? activity : []),
      output.run ? runSection(output.run, style) : [],
      taskSection(output.tasks, style),
      memorySection(output.memory, style),
      proposalSection(output.proposals, style),
      [...warnings(output, style), style.next(nextStep(output))],
    ]
    return sections
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join("\n"))
      .join("\n\n")
  },
})
