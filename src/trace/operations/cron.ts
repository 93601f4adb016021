import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  ioFailed,
  isUnwritable,
  NoArguments,
  operation,
  required,
  wholeNumber,
  withDefault,
} from "../../contract/mod.ts"
import { modelErrors } from "../../model/mod.ts"
import { columns, isoNow, localTime, oneLine, StringOrNull, Strings, textOfFile } from "../../platform/mod.ts"
import { Corpus, holdLock, inCorpus } from "../corpus/corpus.ts"
import { crontab } from "../cron/crontab.ts"
import { cronJobs } from "../cron/jobs.ts"
import { corpusErrors } from "../errors.ts"
import { tableOf } from "../text/reports.ts"

const MOST_LOG_LINES = 2000

export const cronInstall = operation({
  path: "trace cron install",
  description: "print the crontab lines that keep the corpus fresh; the crontab itself is never written",
  effect: "reads",
  localOnly: true,
  input: NoArguments,
  output: Schema.Struct({ crontab: Schema.String }),
  errors: [],
  run: () => Effect.map(crontab, (text) => ({ crontab: text })),
  verbatim: true,
  render: (output) => output.crontab,
})

const logFile = Effect.map(Corpus, ({ pathOf }) => pathOf("cron.log"))

const readLog = Effect.gen(function* () {
  const text = yield* textOfFile(yield* logFile)
  return text.split("\n").filter(Boolean)
})

const addToLog = Effect.fnUntraced(function* (lane: string, outcome: string, note: string) {
  const fs = yield* FileSystem
  const file = yield* logFile
  const lines = yield* readLog
  const line = `${yield* isoNow} ${lane} ${outcome} ${oneLine(note)}\n`
  const trimmed = lines.length > MOST_LOG_LINES ? `${lines.slice(-MOST_LOG_LINES / 2).join("\n")}\n` : undefined
  yield* Effect.mapError(
    fs.writeFileString(file, (trimmed ?? "") + line, { flag: trimmed ? "w" : "a", mode: 0o600 }),
    ioFailed(`write ${file}`),
  )
})

/** Takes a lane's lock until the scope closes, or says that it is held. */
const tryLock = (name: string) =>
  holdLock(`cron-${name}`, 0).pipe(
    Effect.as(true),
    Effect.catchTag("store_busy", () => Effect.succeed(false)),
  )

/** No lane can run where its lock cannot be written. */
const isIdle = (name: string) => Effect.catchIf(Effect.scoped(tryLock(name)), isUnwritable, () => Effect.succeed(true))

export const cronRun = operation({
  path: "trace cron run",
  description: "run one lane as cron does: skip it if it is still running, and log the outcome",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({ lane: required(Schema.Literal(...cronJobs.map(({ name }) => name)), "the lane") }),
  cli: { positionals: ["lane"] },
  output: Schema.Struct({ lane: Schema.String, outcome: Schema.Literal("ran", "skipped"), note: Schema.String }),
  errors: [...corpusErrors, ...modelErrors],
  run: ({ lane: name }) =>
    Effect.gen(function* () {
      const lane = cronJobs.find((each) => each.name === name)
      const { outcome, note } =
        lane && (yield* tryLock(name))
          ? yield* Effect.tapError(lane.run, ({ message }) => addToLog(name, "failed", message))
          : { outcome: "skipped" as const, note: "the last run has not ended" }
      yield* addToLog(name, outcome, note)
      return { lane: name, outcome, note }
    }).pipe(inCorpus(undefined, "write")),
  render: ({ lane, outcome, note }) => `${lane} ${outcome}: ${note}`,
})

export const cronStatus = operation({
  path: "trace cron status",
  description: "show whether each cron lane is running, and when it last ran, was skipped and failed",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ tail: withDefault(wholeNumber(0), 10, "how many of the log's last lines to show") }),
  output: Schema.Struct({
    lanes: Schema.Array(
      Schema.Struct({
        lane: Schema.String,
        schedule: Schema.String,
        running: Schema.Boolean,
        last_run: StringOrNull,
        last_skip: StringOrNull,
        last_failure: StringOrNull,
      }),
    ),
    log: Strings,
  }),
  errors: corpusErrors,
  run: ({ tail }) =>
    Effect.gen(function* () {
      const { exists } = yield* Corpus
      const log = yield* readLog
      const last = (lane: string, outcome: string) =>
        log.map((line) => line.split(" ")).findLast((words) => words[1] === lane && words[2] === outcome)?.[0] ?? null
      return {
        lanes: yield* Effect.forEach(cronJobs, ({ name, schedule }) =>
          Effect.map(exists ? isIdle(name) : Effect.succeed(true), (isFree) => ({
            ...{ lane: name, schedule, running: !isFree },
            ...{ last_run: last(name, "ran"), last_skip: last(name, "skipped"), last_failure: last(name, "failed") },
          })),
        ),
        log: log.slice(Math.max(0, log.length - tail)),
      }
    }).pipe(inCorpus(undefined)),
  table: (status) => tableOf(status.lanes, ["lane", "schedule", "running", "last_run", "last_skip", "last_failure"]),
  render: (status, style) => {
    const when = (time: string | null) => (time === null ? "never" : localTime(time))
    return [
      ...columns(
        style,
        status.lanes.map((each) => [
          each.lane,
          each.schedule,
          each.running ? "running" : "idle",
          ...[each.last_run, each.last_skip, each.last_failure].map(when),
        ]),
        { header: ["lane", "schedule", "now", "last run", "last skip", "last failure"] },
      ),
      ...status.log.map(style.dim),
      style.next(
        status.lanes.some(({ last_run }) => last_run !== null) ? command`trace status` : command`trace cron install`,
      ),
    ]
  },
})
