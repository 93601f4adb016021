import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { IoFailed } from "../../contract/mod.ts"
import type { JsonObject } from "../../platform/mod.ts"
import type { Agent, DatabaseFormat, Folder } from "../convert/agent.ts"
import type { Converted } from "../convert/piece.ts"
import type { CorpusFault } from "../errors.ts"
import type { LiveDisk } from "../usage/live/disk.ts"
import type { FoundFile, Job, JobResult, SourceFile, ThreadListing, Unreadable } from "./job.ts"

/** The first records of a file, which tell its format, its session and its folder. */
export interface Opening {
  readonly records: ReadonlyArray<JsonObject>
  readonly isDocument: boolean
  /** It is SQLite, and so gave no records. */
  readonly isDatabase?: boolean
}

/** The end of a transcript, converted. */
export interface Tail extends Pick<Converted, "steps" | "calls" | "results" | "responses"> {
  /** What its agent's own records last said of the turn. */
  readonly turn: "open" | "over" | undefined
}

/** Transcript files on this machine. They are only ever read. */
export class Transcripts extends Context.Tag("orlop/Transcripts")<
  Transcripts,
  {
    /** The files at any depth under a folder. A folder that does not exist has none. */
    readonly list: (
      folder: string,
      leadsToFiles?: Folder["leadsToFiles"],
    ) => Effect.Effect<{ readonly files: ReadonlyArray<FoundFile>; readonly unreadable: ReadonlyArray<Unreadable> }>
    /** Whether anything is at one of these paths. Every answer asks this of every agent, so it is no effect. */
    readonly hasAny: (paths: ReadonlyArray<string>) => boolean
    /** The threads in a database. If its files have not changed, it is not opened, and `before` comes back. */
    readonly threads: (
      path: string,
      format: DatabaseFormat,
      before: ThreadListing | undefined,
    ) => Effect.Effect<ThreadListing, Unreadable>
    /** The folder that the agent worked in, by the files around the transcript or else by its first records. */
    readonly workingFolder: (file: FoundFile, agent: Agent) => Effect.Effect<string | null, Unreadable>
    /** Reads records until one is `enough`, or a few hundred have been. */
    readonly opening: (file: FoundFile, enough: (record: JsonObject) => boolean) => Effect.Effect<Opening, Unreadable>
    /** Converts a file in memory. Its pictures are written under `blobRoot`, if there is one. */
    readonly convert: (
      file: SourceFile,
      blobRoot: string | undefined,
    ) => Effect.Effect<ReadonlyArray<Converted>, Unreadable>
    /** Converts about the last so many bytes of a file, or all of one that cannot be entered in the middle. */
    readonly tail: (file: SourceFile, agent: Agent, bytes: number) => Effect.Effect<Tail, Unreadable>
    /** The SHA-256 of a file of the corpus. */
    readonly checksum: (path: string) => Effect.Effect<string, Unreadable>
    /** For following transcripts as they are written. */
    readonly live: Effect.Effect<LiveDisk>
    /** Writes each job's segments durably, on up to `workers` threads, then hands its result to `commit`. */
    readonly run: <E extends CorpusFault, R>(
      jobs: ReadonlyArray<Job>,
      workers: number | undefined,
      commit: (result: JobResult) => Effect.Effect<void, E, R>,
    ) => Effect.Effect<{ readonly workers: number }, E | IoFailed, R>
  }
>() {}
