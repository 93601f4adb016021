import { existsSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { loadAgents } from "../../../trace/agents/mod.ts"
import type { FoundFile, Unreadable } from "../../../trace/corpus/job.ts"
import { reasonOf } from "../../../trace/corpus/job.ts"
import { Transcripts } from "../../../trace/corpus/transcripts.ts"
import type { Disk } from "../../../trace/reader/disk.ts"
import type * as Reader from "./disk.ts"
import { listFiles, stampOf } from "./listing.ts"

const reading = <A>({ path }: Pick<FoundFile, "path">, read: () => A): Effect.Effect<A, Unreadable> =>
  Effect.try({ try: read, catch: (error) => ({ path, reason: reasonOf(error) }) })

/** The reader is loaded on first use: a pass that finds nothing new needs none of it. */
const withReader = <A>(file: Pick<FoundFile, "path">, read: (reader: typeof Reader, disk: Disk) => A) =>
  Effect.flatMap(
    Effect.promise(() => import("./disk.ts")),
    (reader) => reading(file, () => reader.withDisk((disk) => read(reader, disk))),
  )

export const layerTranscripts: Layer.Layer<Transcripts> = Layer.succeed(Transcripts, {
  list: (folder, leadsToFiles) => Effect.sync(() => listFiles(folder, leadsToFiles)),
  hasAny: (paths) => paths.some(existsSync),
  threads: (path, format, before) =>
    Effect.gen(function* () {
      const { text, isSettled } = yield* reading({ path }, () => stampOf(path))
      if (before?.stamp === text) return before
      const threads = yield* withReader({ path }, ({ listThreads }, { databases }) =>
        listThreads(databases, path, format, before?.threads ?? []),
      )
      return { stamp: isSettled ? text : null, threads }
    }),
  workingFolder: (file, agent) => withReader(file, ({ workingFolderOf }, disk) => workingFolderOf(disk, file, agent)),
  opening: (file, enough) => withReader(file, ({ openingOf }, disk) => openingOf(disk, file, enough)),
  convert: (file, blobRoot) =>
    Effect.flatMap(
      Effect.promise(() => loadAgents([file.agent])),
      (agents) => withReader(file, ({ convertWhole }, disk) => convertWhole(disk, file, agents, blobRoot)),
    ),
  tail: (file, agent, bytes) => withReader(file, ({ tailOf }, disk) => tailOf(disk, file, agent, bytes)),
  checksum: (path) => withReader({ path }, ({ checksumOf }) => checksumOf(path)),
  live: Effect.promise(async () => (await import("./live-disk.ts")).liveDisk),
  run: (jobs, workers, commit) =>
    jobs.length === 0
      ? Effect.succeed({ workers: 0 })
      : Effect.flatMap(
          Effect.promise(() => import("./pool.ts")),
          ({ runJobs }) => runJobs(jobs, workers, commit),
        ),
})
