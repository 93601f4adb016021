// This folder runs on worker threads too, so nothing in it imports Effect: it blocks, and it throws.
import type { Select, Surroundings } from "../convert/agent.ts"
import type { KeepMedia, Media } from "../convert/media.ts"
import type { Rows } from "../convert/rows.ts"
import type { FoundFile, Segment } from "../corpus/job.ts"

/** The corpus could not be written. Unlike a source that cannot be read, this ends the pass. */
export class WriteFailure extends Error {}

export interface PieceRows {
  readonly id: number
  readonly session: string
  readonly rows: Rows
}

/** Agents' SQLite files, opened so that their owners never notice. */
export interface Databases {
  /** Gives what `read` finds in one state of the file. */
  readonly read: <A>(path: string, read: (select: Select) => Iterable<A>) => Iterable<A>
  /** Runs `read` again if a database changed under it. */
  readonly untilUndisturbed: <A>(read: () => A) => A
}

/** What reading transcripts needs of the host. */
export interface Disk extends Surroundings {
  readonly databases: Databases
  /** Stops at the size that the file was listed with, so that what is stored matches what is recorded of it. */
  readonly chunks: (file: FoundFile, from: number, chunkBytes: number) => Iterable<Uint8Array>
  readonly decompressed: (zstd: Iterable<Uint8Array>) => Iterable<Uint8Array>
  /** Keeps bytes under their hash, or with no `root` only names them. */
  readonly keepBlob: (
    root: string | undefined,
    bytes: Uint8Array,
    extension: string,
  ) => Pick<Media, "sha256" | "extension">
  readonly mediaKeeper: (root: string | undefined) => KeepMedia
  /** Returns once the segment's files and their names are on the disk. */
  readonly writeSegment: (
    root: string,
    name: string,
    pieces: ReadonlyArray<PieceRows>,
  ) => Pick<Segment, "tables" | "checksums" | "bytes">
}
