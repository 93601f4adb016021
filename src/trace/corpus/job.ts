import type { Recognised, Thread } from "../convert/agent.ts"
import type { Facts } from "../convert/facts.ts"
import type { Checkpoint } from "../convert/pieces.ts"
import { type ResponseRow, type TableName, tableNames } from "../convert/rows.ts"

/** Which of a database's threads, and which of its agent's schemas it is in. */
export interface ThreadPlace {
  readonly id: string
  readonly schema: number
}

export interface ListedThread extends ThreadPlace, Pick<Thread, "parent" | "outline"> {
  readonly size: number
  readonly mtime: number
}

export interface ThreadListing {
  /** The state of the database's files that it describes. Null if a write may have been under way. */
  readonly stamp: string | null
  readonly threads: ReadonlyArray<ListedThread>
}

/** A file, or one thread in the database at `path`. */
export interface FoundFile {
  readonly path: string
  readonly size: number
  readonly mtime: number
  readonly thread?: ThreadPlace
  /** The path of a file that holds the thread too, and is not read. Its place may say where the agent worked. */
  readonly alsoAt?: string
}

export const isCompressed = ({ path }: Pick<FoundFile, "path">): boolean => path.endsWith(".zst")

export interface Unreadable {
  readonly path: string
  readonly reason: string
}

/** Why a file could not be read, without the path that Node's message repeats. */
export const reasonOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).replace(/^E[A-Z]+: (.*?)(?:, \w+(?: '.*)?)?$/s, "$1")

/** Where to pick a file up again, if its fingerprint shows that it only grew. */
export interface Resume {
  readonly checkpoint: Checkpoint
  readonly fingerprint: string
}

export interface SourceFile extends FoundFile {
  readonly key: string
  readonly agent: string
  readonly role: Recognised["role"]
  readonly session: string
  readonly subagent: string | null
  /** Its path from the folder that the session's main file is in. */
  readonly name: string
  /** One JSON value, not lines of them. */
  readonly isDocument: boolean
  readonly isImported: boolean
  readonly resume?: Resume
}

/** Whole sessions, converted by one worker and committed in one transaction. */
export interface Job {
  readonly id: number
  readonly corpusRoot: string
  readonly files: ReadonlyArray<SourceFile>
}

export interface Segment {
  readonly name: string
  /** Those that have rows, and so a file. */
  readonly tables: ReadonlyArray<TableName>
  /** Each file's SHA-256, by table. Null if it was written before they were kept. */
  readonly checksums: Readonly<Partial<Record<TableName, string>>> | null
  readonly bytes: number
  readonly pieces: number
  readonly source_bytes: number
}

export interface StoredPiece {
  readonly id: number
  readonly ordinal: number
  readonly segment: string
  readonly bytes: number
  readonly facts: Facts
  readonly responses: ReadonlyArray<ResponseRow>
  /** Its entries, as JSON. A piece that was rebuilt from Parquet has none. */
  readonly outline?: string
}

export interface ReadFile {
  readonly file: SourceFile
  /** They replace the file's stored pieces from the first one's ordinal on. With none, those stay. */
  readonly pieces: ReadonlyArray<StoredPiece>
  readonly blobs: ReadonlyArray<{ readonly ordinal: number; readonly path: string }>
  readonly resume: Resume | null
  /** JSON text: what a subagent's `.meta.json` says. */
  readonly meta: string | null
}

export interface JobResult {
  readonly id: number
  readonly segments: ReadonlyArray<Segment>
  readonly files: ReadonlyArray<ReadFile>
  readonly unreadable: ReadonlyArray<Unreadable>
  readonly seconds: number
}

/** A job numbers its pieces from its own id, so that workers need not agree on anything. */
export const pieceId = (job: number, count: number): number => job * 2 ** 20 + count

export const SEGMENTS_FOLDER = "segments"

/** Relative to the corpus. */
export const segmentPath = (segment: string, table: TableName): string =>
  `${SEGMENTS_FOLDER}/${segment}.${table}.parquet`

/** The segment that a file in that folder is of. Its name begins with the number of its job. */
export const segmentOfFile = (file: string): string | undefined => /^(\d+-\d+)\.\w+\.parquet$/.exec(file)?.[1]

/** The tables that a segment has files for, from the catalog's list of them. */
export const tablesIn = (listed: string): ReadonlyArray<TableName> =>
  tableNames.filter((table) => listed.split(",").includes(table))

/** Begins the key of a source that was rebuilt from Parquet alone. */
export const RECOVERED = "recovered:"
