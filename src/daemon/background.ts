// Work that the daemon does before it is asked, so that nobody waits for it.

import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import { Feedback, IoFailed, problemIn } from "../contract/mod.ts"
import { binFile, byteSize, Machine, oneLine, Shell } from "../platform/mod.ts"
import { isLinkWaiting, syncSharedProjects } from "../team/mod.ts"
import { corpusStamp, inCorpus, Trace, unindexedBytes } from "../trace/mod.ts"
import type { NewsSource } from "./news-source.ts"
import { untilFolderShows } from "./watching.ts"

/** Less than this is left to the next search, which it delays by a fifth of a second at most. */
const WORTH_INDEXING_BYTES = 8_000_000

/** The explorer's first page comes first. */
const INDEXING_DELAY = "2 seconds"

const warn = (text: string) => Effect.flatMap(Feedback, (feedback) => feedback.warn(text))

export const watchTranscripts = (news: NewsSource) =>
  news.reporting(Trace.materialize({ watch: true })).pipe(
    Effect.catchAllCause((cause) => {
      const { message } = problemIn(cause)
      return Effect.zipRight(news.failed(message), warn(`cannot read transcripts, and will try again: ${message}`))
    }),
    Effect.repeat(Schedule.spaced("1 minute")),
  )

/** Any search brings the index up to date. In a process of its own it holds no request up, and its memory goes with it. */
const searchOnce = Effect.gen(function* () {
  const { env, home, runtime } = yield* Machine
  const { exitCode, output } = yield* (yield* Shell).run({
    command: [runtime, yield* binFile, "trace", "search", "orlop", "--mode=lexical", "--no-refresh"],
    cwd: home,
    env,
    limit: Duration.infinity,
    isLowPriority: true,
  })
  if (exitCode !== 0) return yield* new IoFailed({ message: oneLine(output) || `it ended with status ${exitCode}` })
})

const indexIfBehind = Effect.gen(function* () {
  const bytes = yield* inCorpus(undefined)(unindexedBytes)
  if (bytes < WORTH_INDEXING_BYTES) return
  yield* searchOnce
  yield* (yield* Feedback).note(`Indexed ${byteSize(bytes)} for search.`)
})

/** Comparing the index with a large corpus takes a fifth of a second, so it is done only when that has changed. */
export const keepSearchIndexed = Effect.gen(function* () {
  let checked: string | undefined
  yield* Effect.sleep(INDEXING_DELAY)
  for (; ; yield* Effect.sleep("1 minute")) {
    const stamp = yield* corpusStamp
    if (stamp !== checked) yield* indexIfBehind
    checked = stamp
  }
}).pipe(
  Effect.catchAll(({ message }) => warn(`cannot index for search, and will try again in an hour: ${message}`)),
  Effect.repeat(Schedule.spaced("1 hour")),
)

/** The same trouble is logged once, however long a machine stays offline. */
export const keepSynced = Effect.gen(function* () {
  for (let told: ReadonlyArray<string> = []; ; yield* Effect.sleep("5 seconds")) {
    const troubles = yield* Effect.catchAllCause(syncSharedProjects, (cause) =>
      Effect.succeed([`cannot sync, and will try again: ${problemIn(cause).message}`]),
    )
    for (const trouble of troubles) if (!told.includes(trouble)) yield* warn(trouble)
    if (troubles.length > 0) told = troubles
  }
})

/**
 * Runs the reads of the explorer's first page while the browser starts, which loads DuckDB and the rules of redaction. They
 * take 80 MB, so this waits for a link to be made, and it gives way as soon as that is opened.
 */
export const warmUpExplorer = Effect.zipRight(
  untilFolderShows(isLinkWaiting),
  Effect.raceFirst(
    Effect.all([Trace.failures({ refresh: false }), Trace.usage({ by: "day", split: "model", refresh: false })]).pipe(
      Effect.ignore,
    ),
    untilFolderShows(Effect.negate(isLinkWaiting)),
  ),
)
