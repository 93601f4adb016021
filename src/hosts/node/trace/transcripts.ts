import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { FoundFile, Unreadable } from "../../../trace/corpus/job.ts"
import { Transcripts } from "../../../trace/corpus/transcripts.ts"
import { listFiles, reasonOf } from "./listing.ts"

/** Loaded on first use: a pass that finds nothing new needs none of it. */
const converters = Effect.promise(() => import("./job.ts"))

const reading = <A>({ path }: FoundFile, read: () => A): Effect.Effect<A, Unreadable> =>
  Effect.try({ try: read, catch: (error) => ({ path, reason: reasonOf(error) }) })

export const layerTranscripts: Layer.Layer<Transcripts> = Layer.succeed(Transcripts, {
  list: (folder) => Effect.sync(() => listFiles(folder)),
  opening: (file, enough) =>
    Effect.flatMap(converters, ({ openingOf }) => reading(file, () => openingOf(file, enough))),
  convert: (file, blobRoot) =>
    Effect.flatMap(converters, ({ convertFile }) =>
      reading(file, () => [...convertFile(file, blobRoot, { pieceBytes: Number.POSITIVE_INFINITY })]),
    ),
  run: (jobs, workers, commit) =>
    jobs.length === 0
      ? Effect.succeed({ workers: 0 })
      : Effect.flatMap(
          Effect.promise(() => import("./pool.ts")),
          ({ runJobs }) => runJobs(jobs, workers, commit),
        ),
})
