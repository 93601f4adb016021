import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Fault, IoFailed } from "../../contract/mod.ts"
import type { JsonObject } from "../convert/json.ts"
import type { Converted } from "../convert/piece.ts"
import type { FoundFile, Job, JobResult, SourceFile, Unreadable } from "./job.ts"

/** The first records of a file, which tell its format, its session and its folder. */
export interface Opening {
  readonly records: ReadonlyArray<JsonObject>
  readonly isDocument: boolean
}

/** Transcript files on this machine. They are only ever read. */
export class Transcripts extends Context.Tag("orlop/Transcripts")<
  Transcripts,
  {
    /** The files at any depth under a folder. A folder that does not exist has none. */
    readonly list: (
      folder: string,
    ) => Effect.Effect<{ readonly files: ReadonlyArray<FoundFile>; readonly unreadable: ReadonlyArray<Unreadable> }>
    /** Reads records until one is `enough`, or a few hundred have been. */
    readonly opening: (file: FoundFile, enough: (record: JsonObject) => boolean) => Effect.Effect<Opening, Unreadable>
    /** Converts a file in memory. Its pictures are written under `blobRoot`, if there is one. */
    readonly convert: (
      file: SourceFile,
      blobRoot: string | undefined,
    ) => Effect.Effect<ReadonlyArray<Converted>, Unreadable>
    /** Writes each job's segments durably, on up to `workers` threads, then hands its result to `commit`. */
    readonly run: <E extends Fault, R>(
      jobs: ReadonlyArray<Job>,
      workers: number | undefined,
      commit: (result: JobResult) => Effect.Effect<void, E, R>,
    ) => Effect.Effect<{ readonly workers: number }, E | IoFailed, R>
  }
>() {}
