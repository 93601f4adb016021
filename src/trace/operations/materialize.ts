import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, command, Feedback, NonBlank, operation, optional, toggle, wholeNumber } from "../../contract/mod.ts"
import { byteSize, counted, fileErrors, Strings } from "../../platform/mod.ts"
import { needsRebuild } from "../corpus/catalog-version.ts"
import { inCorpus } from "../corpus/corpus.ts"
import { follow } from "../corpus/following.ts"
import { materialize, PassReport } from "../corpus/materialize.ts"
import { askedSessions, checkSourceRoot, refuseUnknownFormats } from "../corpus/planning/asked.ts"
import { requireAgreement } from "../corpus/recovery/spare-catalog.ts"
import { watchTranscripts } from "../corpus/watch.ts"
import { corpusErrors, sessionErrors, UnknownFormat } from "../errors.ts"
import { fieldTable, troubleLines } from "../text/reports.ts"
import { corpusFlag, inAskedCorpus, readableAgent, sourceFields } from "./shared.ts"

const summaryOf = ({ materialized, files_read, bytes_read, total_seconds, sessions }: PassReport): string =>
  `${files_read === 0 ? "Nothing new" : `Read ${counted(materialized, "session")} (${counted(files_read, "file")}, ${byteSize(bytes_read)}) in ${total_seconds.toFixed(1)} s`}. The corpus has ${counted(sessions, "session")}.`

/** Warnings are not printed with JSON, and these must not be missed. */
const withWarnings = Effect.fnUntraced(function* <A extends object, E, R>(body: Effect.Effect<A, E, R>) {
  const feedback = yield* Feedback
  const warnings: Array<string> = []
  const warn = (line: string) => Effect.tap(feedback.warn(line), () => warnings.push(line))
  const answer = yield* Effect.provideService(body, Feedback, { ...feedback, warn })
  return warnings.length > 0 ? { ...answer, warnings } : answer
})

export const traceMaterialize = operation({
  path: "trace materialize",
  description: "read new transcripts into the corpus, after rebuilding its catalog if that is lost or damaged",
  effect: "writes",
  access: { reach: "transcripts", sandbox: "refreshes" },
  localOnly: true,
  input: Schema.Struct({
    ...sourceFields,
    force: toggle("read every file again, changed or not, which mends damaged files of the corpus"),
    salvage: toggle("mend damaged files; where no transcript is left, keep their costs and what can still be read"),
    sessions: optional(
      NonBlank,
      "only these sessions, by id or its start, with commas between; with --force, even forgotten ones",
    ),
    workers: optional(wholeNumber(1, 64), "threads to convert on (default: one a core, at most 4)"),
    watch: toggle("keep running, and read transcripts as they grow"),
  }),
  cli: { negatable: ["force"] },
  output: Schema.Struct({
    ...PassReport.fields,
    /** What a rebuild or a salvage did, and what it could not bring back. */
    warnings: Schema.optional(Strings),
  }),
  errors: [...corpusErrors, BadUsage, ...fileErrors, ...sessionErrors, UnknownFormat],
  run: ({ corpus_root, source_root, quiesce_seconds, force, salvage, workers, watch, ...input }) => {
    const mend = salvage ? "salvage" : force && input.sessions === undefined ? "reread" : undefined
    const pass = Effect.gen(function* () {
      const where = { agent: yield* readableAgent(input.agent), sourceRoot: source_root }
      if (source_root !== undefined && !watch) yield* checkSourceRoot(source_root)
      const sessions = input.sessions === undefined ? undefined : yield* askedSessions(input.sessions, where)
      const options = { ...where, sessions, workers, quiesceSeconds: quiesce_seconds }
      const first = yield* materialize({ ...options, force, mend })
      if (source_root === undefined && sessions === undefined) yield* follow(where.agent)
      if (source_root !== undefined && !watch) yield* refuseUnknownFormats(source_root, first.unreadable)
      if (!watch) return first
      const { warn } = yield* Feedback
      yield* warn(`${summaryOf(first)} Watching for more; Ctrl-C stops.`)
      return yield* watchTranscripts(options, (report) =>
        Effect.forEach(
          [summaryOf(report), ...report.unreadable.map(({ path, reason }) => `cannot read ${path}: ${reason}`)],
          warn,
        ),
      )
    }).pipe(inAskedCorpus(corpus_root, "write"))
    if (watch) return pass
    const checked = mend ? Effect.zipRight(inCorpus(corpus_root)(requireAgreement), pass) : pass
    return Effect.catchIf(checked, needsRebuild, () =>
      Effect.promise(() => import("../corpus/recovery/rebuild.ts")).pipe(
        Effect.flatMap(({ rebuildCatalog }) => inCorpus(corpus_root, "mend")(rebuildCatalog)),
        Effect.zipRight(pass),
      ),
    ).pipe(withWarnings)
  },
  isPartial: ({ unreadable }) => unreadable.length > 0,
  table: fieldTable,
  render: (report, style, { corpus_root }) => {
    const { skipped, expired, sources, sessions } = report
    const left = Object.entries({ ...skipped, expired }).flatMap(([why, count]) =>
      count > 0 ? [`${count} ${why}`] : [],
    )
    return [
      summaryOf(report),
      left.length > 0 && `Sessions left out: ${left.join(", ")}.`,
      ...(sources.some(({ files }) => files > 0)
        ? []
        : ["No transcripts are in:", ...new Set(sources.map(({ path }) => `  ${path}`))]),
      ...troubleLines(report, style),
      style.next(sessions > 0 || corpus_root ? command`trace usage ${corpusFlag(corpus_root)}` : command`digest`),
    ]
  },
})
