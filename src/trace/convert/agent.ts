import type { JsonObject } from "../../platform/mod.ts"
import type { DatabaseFormat } from "./database.ts"
import type { Piece } from "./piece.ts"

/** What a converter knows of the file that it reads. */
export interface Origin {
  readonly session: string
  /** The file holds one subagent's work. */
  readonly subagent: string | null
  /** Unique in the corpus. */
  readonly key: string
  /** The folder that the agent worked in, where the files around this one say. */
  readonly folder?: string | null
}

/** Turns the records of one piece into rows. */
export interface Converter {
  read(record: JsonObject): void
  /** Whether a new piece may begin with this record without cutting a step in two. Absent: the file is one piece. */
  mayCutBefore?(record: JsonObject): boolean
  /** Ends the piece, and gives what the next piece's converter must remember. */
  finish(): JsonObject
}

/** What a file under an agent's folder is. */
export interface Recognised {
  readonly role: "transcript" | "subagent-meta" | "tool-output"
  /** Null where only the file's records say. */
  readonly session: string | null
  readonly subagent?: string | undefined
  /** Where one transcript may be at several paths. The default is its absolute path. */
  readonly key?: string
}

export interface Places {
  readonly env: Readonly<Record<string, string | undefined>>
  readonly userHome: string
}

/** Where to look for an agent's files. */
export interface Folder {
  readonly path: string
  /** Whether a file or folder in it, by its path from there, is worth a look. Absent: all are. */
  readonly leadsToFiles?: (pathInFolder: string) => boolean
  /** Few machines have it, so reports name it only if it holds transcripts. */
  readonly isRare?: boolean
}

/** One transcript format. To support another agent, write one of these and list it in `agents/mod.ts`. */
export interface Agent {
  readonly name: string
  /** Folders that the agent writes transcripts under. With none, its files come in by `trace import`. */
  folders(places: Places): ReadonlyArray<string | Folder>
  /** From a path with `/` between its parts. Nothing: the file is not the agent's. */
  recognise(path: string): Recognised | undefined
  /** How its sessions are read, if it keeps them in SQLite. */
  readonly database?: DatabaseFormat
  /** It deletes the messages that a person takes back. Responses that were counted by then stay counted. */
  readonly deletesUndone?: boolean
  /** Whether a file that holds this record is in this format. */
  wrote(record: JsonObject): boolean
  /** The session that a record names. */
  sessionIn(record: JsonObject): string | null
  /** Where only its first record shows that a file is a subagent's: the session or subagent that it is part of. */
  parentIn?(record: JsonObject): string | null
  /** What a record adds to a path's account of its file. */
  identityIn?(record: JsonObject): Pick<Recognised, "key" | "subagent">
  /** The working folder that a record names. Absent: its `cwd`, or its payload's. */
  folderIn?(record: JsonObject): string | null
  /** The working folder, where the agent keeps it outside the transcript at `path`. `textAt` reads a small file. */
  folderAround?(path: string, textAt: (path: string) => string | null): string | null
  converter(piece: Piece, origin: Origin, remembered: JsonObject): Converter
}

/** A short id may be only a counter, which other sessions use too. */
export const scopeOf = (id: string, session: string): string | null => (id.length < 16 ? session : null)

export const isUuid = (id: string): boolean => /^[0-9a-f]{8}-[0-9a-f-]{27}$/.test(id)

/** The folders in a variable that has commas between them. */
export const foldersIn = (list: string | undefined): ReadonlyArray<string> | undefined =>
  list?.split(",").flatMap((folder) => folder.trim() || [])
