import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { FoundFile, Unreadable } from "../../../trace/corpus/job.ts"
import { Transcripts } from "../../../trace/corpus/transcripts.ts"
import { listFiles, reasonOf, stampOf } from "./listing.ts"

/** Loaded on first use: a pass that finds nothing new needs none of it. */
const converters = Effect.promise(() => import("../../../trace/reader/run-job.ts"))

const reading = <A>({ path }: Pick<FoundFile, "path">, read: () => A): Effect.Effect<A, Unreadable> =>
  Effect.try({ try: read, catch: (error) => ({ path, reason: reasonOf(error) }) })

export const layerTranscripts: Layer.Layer<Transcripts> = Layer.succeed(Transcripts, {
  list: (folder, leadsToFiles) => Effect.sync(() => listFiles(folder, leadsToFiles)),
  threads: (path, format, before) =>
    Effect.gen(function* () {
      const { text, isSettled } = yield* reading({ path }, () => stampOf(path))
      if (before?.stamp === text) return before
      const { listThreads } = yield* Effect.promise(() => import("../../../trace/reader/threads.ts"))
      const threads = yield* reading({ path }, () => listThreads(path, format, before?.threads ?? []))
      return { stamp: isSettled ? text : null, threads }
    }),
  workingFolder: (file, agent) =>
    Effect.flatMap(converters, ({ workingFolderOf }) => reading(file, () => workingFolderOf(file, agent))),
  opening: (file, enough) =>
    Effect.flatMap(converters, ({ openingOf }) => reading(file, () => openingOf(file, enough))),
  convert: (file, blobRoot) =>
    Effect.flatMap(converters, ({ convertWhole }) => reading(file, () => convertWhole(file, blobRoot))),
  checksum: (path) => Effect.flatMap(converters, ({ checksumOf }) => reading({ path }, () => checksumOf(path))),
  run: (jobs, workers, commit) =>
    jobs.length === 0
      ? Effect.succeed({ workers: 0 })
      : Effect.flatMap(
          Effect.promise(() => import("./pool.ts")),
          ({ runJobs }) => runJobs(jobs, workers, commit),
        ),
})
