import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import { SqlClient } from "@effect/sql/SqlClient"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Feedback } from "../../contract/mod.ts"
import { byteSize, type Machine } from "../../platform/mod.ts"
import type { Projects, Settings } from "../../project/mod.ts"
import { findNumber, jsonList, type LocalDatabases, type Store } from "../../store/mod.ts"
import { MOST_BAD_LINE_SAMPLES } from "../convert/facts.ts"
import type { CorpusFault } from "../errors.ts"
import { needsPlacing, settlePlaces } from "../places/settle.ts"
import { inGroups } from "../rules/groups.ts"
import { mendSearchIndex, scrubSearchIndex } from "../search/index.ts"
import type { DuckDb } from "../sql/duckdb.ts"
import { saveNotes } from "../storage/plan-notes.ts"
import { endedBefore, sessionCount } from "../storage/sessions.ts"
import { committer } from "./committing/commit.ts"
import { dropDuplicates } from "./committing/duplicates.ts"
import { recountSteps } from "./committing/session-rows.ts"
import { Corpus, holdLock, readCatalog, reserveJobs, WRITER_LOCK, writeCatalog } from "./corpus.ts"
import { finishErasing, removeSessions } from "./forgetting/erasure.ts"
import { withoutExcluded } from "./forgetting/exclusion.ts"
import type { ReadFile, Unreadable } from "./job.ts"
import { isInUnknownFormat, whoseFormat } from "./planning/candidates.ts"
import { FILE_BYTES, JOB_BYTES, type Plan, type PlanOptions, planPass, workIn } from "./planning/plan.ts"
import { addChecksums, markDamagedForReading, salvage } from "./recovery/mending.ts"
import { isSpareBehind, saveSpareIfBehind } from "./recovery/spare-catalog.ts"
import { tidySegments } from "./segments.ts"
import { expireSetAside } from "./set-aside.ts"
import { Transcripts } from "./transcripts.ts"

export const UnreadableFile = Schema.Struct({ path: Schema.String, reason: Schema.String })
export const BadLineAt = Schema.Struct({ path: Schema.String, line: Schema.Number, reason: Schema.String })
export const SearchedFolder = Schema.Struct({ agent: Schema.String, path: Schema.String, files: Schema.Number })
export const Skipped = Schema.Struct({ excluded: Schema.Number, forgotten: Schema.Number, waiting: Schema.Number })

export const Stored = Schema.Struct({
  /** Sessions that gained or changed steps. */
  materialized: Schema.Number,
  files_read: Schema.Number,
  bytes_read: Schema.Number,
  bad_lines: Schema.Number,
  bad_line_locations: Schema.Array(BadLineAt),
  unreadable: Schema.Array(UnreadableFile),
  workers: Schema.Number,
  convert_seconds: Schema.Number,
})
export type Stored = typeof Stored.Type

export const PassReport = Schema.Struct({
  corpus_root: Schema.String,
  sources: Schema.Array(SearchedFolder),
  /** In the corpus after the pass. */
  sessions: Schema.Number,
  ...Stored.fields,
  skipped: Skipped,
  /** Erased by `trace.keep_days`. */
  expired: Schema.Number,
  total_seconds: Schema.Number,
})
export type PassReport = typeof PassReport.Type

export type Materializing =
  Corpus | FileSystem | Path | DuckDb | LocalDatabases | Feedback | Transcripts | Machine | Settings | Projects | Store

const MOST_BAD_LINES_LISTED = 5 * MOST_BAD_LINE_SAMPLES

/** Converts and commits sessions. The caller holds the writer's lock. */
export const storeSessions = Effect.fnUntraced(function* (
  pending: Plan["pending"],
  workers?: number,
): Effect.fn.Return<Stored, CorpusFault, Materializing> {
  const { root } = yield* Corpus
  const feedback = yield* Feedback
  const batches = inGroups(pending, JOB_BYTES, (files) => workIn(files) + files.length * FILE_BYTES)
  const first = batches.length > 0 ? yield* reserveJobs(batches.length) : 0
  // An index that outlived its corpus has other pieces under the numbers that are about to be given out.
  if (first === 1) yield* scrubSearchIndex
  const jobs = batches.map((batch, at) => ({ id: first + at, corpusRoot: root, files: batch.flat() }))
  const total = workIn(pending.flat())
  const commit = committer()
  const sessions = new Set<string>()
  const unreadable: Array<Unreadable> = []
  const located: Array<typeof BadLineAt.Type> = []
  const sums = { files_read: 0, bytes_read: 0, bad_lines: 0, convert_seconds: 0 }

  const tally = ({ file, pieces }: ReadFile) => {
    sums.files_read++
    sums.bytes_read += workIn([file])
    for (const { facts } of pieces) {
      if (facts.steps > 0) sessions.add(file.session)
      sums.bad_lines += facts.bad_lines
      for (const bad of facts.bad_line_samples) {
        if (located.length < MOST_BAD_LINES_LISTED) located.push({ path: file.path, ...bad })
      }
    }
  }

  const ran = yield* (yield* Transcripts).run(jobs, workers, (result) =>
    Effect.gen(function* () {
      yield* commit(result)
      result.files.forEach(tally)
      for (const each of result.unreadable) {
        const foreign = isInUnknownFormat(each) && pending.flat().find(({ path }) => path === each.path)
        unreadable.push(foreign ? { ...each, reason: yield* whoseFormat(foreign) } : each)
      }
      sums.convert_seconds += result.seconds
      yield* feedback.progress(
        `reading transcripts: ${byteSize(sums.bytes_read)} of ${byteSize(total)}`,
        sums.bytes_read / total,
      )
    }),
  )
  if (pending.length > 0) yield* Effect.zipRight(dropDuplicates([...sessions]), tidySegments({ erasing: false }))
  yield* recountSteps
  yield* settlePlaces
  const convert_seconds = Math.round(sums.convert_seconds * 1000) / 1000
  return { materialized: sessions.size, ...sums, convert_seconds, bad_line_locations: located, unreadable, ...ran }
})

const closePass = Effect.fnUntraced(function* ({ vanished, returned, keepSince }: Plan, now: number) {
  const sql = yield* SqlClient
  yield* sql`update sources set is_gone = 1 where key in ${jsonList(sql, vanished)}`
  yield* sql`update sources set is_gone = 0 where key in ${jsonList(sql, returned)}`
  yield* sql`update state set materialized_at = ${now}`
  const old = keepSince > 0 ? yield* endedBefore(keepSince) : []
  if (old.length > 0) yield* sql`update state set expired_before = max(expired_before, ${keepSince})`
  // A session that expired and then went on gets back the files that did not change.
  yield* sql`
    update sources set mtime = -1 where expired_at is not null and session_id in (select id from sessions where ended_at >= ${keepSince})`
  return { expired: old, sessions: (yield* sessionCount) - old.length }
})

export interface PassOptions extends PlanOptions {
  readonly workers?: number
  /** Also read again the transcripts of damaged files, and with `salvage` keep what is readable of the others. */
  readonly mend?: "reread" | "salvage"
  /** How long to wait for another pass. The default is until it ends. */
  readonly patienceMs?: number
}

/** What a pass would do, worked out without its lock. */
export interface Survey {
  readonly plan: Plan
  readonly hasWork: boolean
  readonly version: number
}

/** It changes whenever another connection writes to the catalog. */
const dataVersion = readCatalog(findNumber`select data_version from pragma_data_version`)

export const survey = Effect.fnUntraced(function* (
  options: PlanOptions,
): Effect.fn.Return<Survey, CorpusFault, Materializing> {
  const version = yield* dataVersion
  const plan = yield* planPass(options)
  const owed = yield* readCatalog(
    (sql) => sql`
      select 1 from state
      where must_erase or (${plan.keepSince} > 0 and exists (select 1 from sessions where ended_at < ${plan.keepSince}))`,
  )
  const { pending, vanished, returned, notes } = plan
  const hasWork =
    [pending, vanished, returned, owed, [...notes]].some(({ length }) => length > 0) ||
    (yield* needsPlacing) ||
    (yield* isSpareBehind)
  return { plan, version, hasWork }
})

/** Brings the corpus up to date with the transcripts on this machine. A survey that still holds saves a second look. */
export const materialize = (
  options: PassOptions = {},
  surveyed?: Survey,
): Effect.Effect<PassReport, CorpusFault, Materializing> =>
  Effect.gen(function* () {
    const started = performance.now()
    const { root, check } = yield* Corpus
    yield* holdLock(WRITER_LOCK, options.patienceMs)
    yield* check
    yield* addChecksums
    if (options.mend) yield* Effect.zipRight(markDamagedForReading, mendSearchIndex)
    const plan = surveyed && surveyed.version === (yield* dataVersion) ? surveyed.plan : yield* planPass(options)
    // The plan's notes are saved first, since more may then be found to be excluded.
    const storing = Effect.tap(storeSessions(plan.pending, options.workers), () =>
      plan.notes.size > 0 ? writeCatalog(saveNotes(plan.notes)) : Effect.void,
    )
    const stored = yield* withoutExcluded(plan.pending.flat(), storing)
    if (options.mend === "salvage") yield* Effect.zipRight(salvage, recountSteps)
    const { expired, sessions } = yield* writeCatalog(closePass(plan, yield* Clock.currentTimeMillis))
    if (expired.length > 0) yield* removeSessions(expired, "expired")
    yield* saveSpareIfBehind
    yield* finishErasing
    if (plan.keepSince > 0) yield* expireSetAside(plan.keepSince)
    return {
      corpus_root: root,
      sources: plan.folders,
      sessions,
      ...stored,
      unreadable: [...plan.unreadable, ...stored.unreadable],
      skipped: plan.skipped,
      expired: expired.length,
      total_seconds: Math.round(performance.now() - started) / 1000,
    }
  }).pipe(Effect.scoped)
