import type { JsonObject } from "../../platform/mod.ts"
import type { Piece } from "./piece.ts"
import type { Running } from "./running.ts"

/** Runs a `select` on an agent's database, and gives its rows one at a time. */
export type Select = (sql: string, ...parameters: ReadonlyArray<string>) => Iterable<JsonObject>

/** One conversation in a database. It is read, stored and replaced as a transcript file is. */
export interface Thread {
  readonly id: string
  /** The thread that started it as a subagent. */
  readonly parent: string | null
  /** Changes when it gains or loses a row. It is asked of every thread, so indexes alone should give it. */
  readonly outline: string
  /** Higher for the threads that were worked on later. */
  readonly recency: number
}

export interface RecentThread extends Pick<Thread, "id" | "parent"> {
  readonly folder: string
  readonly began: number
}

/** The queries for one version of a database's schema. */
export interface DatabaseSchema {
  /** The tables that they read. */
  readonly tables: ReadonlyArray<string>
  threads(select: Select): Iterable<Thread>
  /** The bytes in a thread's rows and the time of their last change, which show a row that changed in place. */
  measure(select: Select, id: string): { readonly size: number; readonly mtime: number }
  /** A thread as lines of JSON, for the agent's converter. */
  lines(select: Select, id: string): Iterable<string>
  /** These two are asked many times a second while `orlop run` meters an agent, so they load as little as they can. */
  begunSince?(select: Select, time: number): Iterable<RecentThread>
  /** As `lines`, but only the messages changed since then, and only what their tokens are counted from. */
  changedMessages?(
    select: Select,
    id: string,
    since: number,
  ): { readonly lines: ReadonlyArray<string>; readonly changedAt: number }
}

/** How to read an agent's SQLite database. The host opens it, and finds what changed. */
export interface DatabaseFormat {
  /** Each file that these lead to is a database. */
  folders(places: Places): ReadonlyArray<Folder>
  /** Newest first. A database may have several, and a thread is read from the first that lists it. */
  readonly schemas: ReadonlyArray<DatabaseSchema>
  /** Where agents use the same tables: the file names that, in a folder that the user named, are the other's. */
  readonly lookalikes?: RegExp
  /** Where a thread's id is more than its session's. */
  sessionOf?(thread: string): string
}

export const isDatabaseName = (path: string): boolean => /\.(?:db|sqlite3?|vscdb)$/i.test(path)

/** A row as a line. Its JSON column goes in as it is, under `data`, so that it is parsed only once. */
export const rowLine = (table: string, { data, ...columns }: JsonObject): string =>
  `${JSON.stringify({ table, ...columns }).slice(0, -1)},"data":${data ?? null}}`

/** What a converter knows of the file that it reads. */
export interface Origin {
  readonly session: string
  /** The file holds one subagent's work. */
  readonly subagent: string | null
  /** Unique in the corpus. */
  readonly key: string
  /** The folder that the agent worked in, where the files around this one say. */
  readonly folder?: string | null
  readonly path?: string
  /** When the file was last written. */
  readonly mtime?: number
  /** For the files beside this one. */
  readonly around?: Surroundings
}

/** Each gives nothing for what is not there. */
export interface Surroundings {
  readonly textAt: (path: string) => string | null
  readonly namesIn: (folder: string) => ReadonlyArray<string>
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
  readonly subagent?: string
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

/** For rebuilding a lost catalog from Parquet, which names neither a session's format nor its responses' keys. */
interface Recovery {
  wrote(session: string, recordTypes: ReadonlyArray<string>): boolean
  /** Absent: a response is known by its provider's id. */
  keyOf?(ts: number, model: string | null, counts: ReadonlyArray<number>): string
  /** A response is known by its thread and that thread's running totals, which a fork's replay repeats. */
  readonly keysByTotals?: boolean
}

/** What a format records, and how its reader was checked. The docs' table is made from these. */
export interface Coverage {
  readonly tokens: string
  readonly cache: string
  readonly failures: string
  readonly checked: "a real client" | "samples" | "a description"
}

/** One transcript format. Most are made from a `Reader`, which is simpler to write. */
export interface Agent {
  readonly name: string
  readonly coverage?: Coverage
  /** Another name that users may type. */
  readonly shortName?: string
  /** The agent's own variables that `folders` reads, which a cron line must carry. */
  readonly variables?: ReadonlyArray<string>
  /** In a folder that the user named, a file's name and then its folders hint whose it is. Its records decide. */
  readonly hints?: { readonly name?: RegExp; readonly folder?: RegExp; readonly path?: RegExp }
  /** Folders that the agent writes transcripts under. With none, its files come in by `trace import`. */
  folders(places: Places): ReadonlyArray<string | Folder>
  /** From its path in the folder, or its whole path, with `/` between the parts. Nothing: it is not the agent's. */
  recognise(path: string, wholePath?: string): Recognised | undefined
  /** The files beside a transcript that its converter reads too, so that a change to one is a change to it. */
  sideFiles?(path: string): ReadonlyArray<string>
  /** Whether a file accounts for all that was ever billed in it, so that what it held before need not be kept. */
  replacesItself?(path: string): boolean
  /** How its sessions are read, if it keeps them in SQLite. */
  readonly database?: DatabaseFormat
  /** Whether it deletes from a file the messages that a person takes back. Responses that were counted stay counted. */
  deletesUndone?(path: string): boolean
  /** Each line holds a whole message, which is written again when it changes. */
  readonly repeatsMessages?: boolean
  /** Its lines are edits to one document, so a file can be read only from its start. */
  readonly replaysEdits?: boolean
  /** A response may get another key as its file grows. */
  readonly rekeysResponses?: boolean
  /** Its subagents' files are beside the session's own, or in a folder named after it. */
  readonly keepsSubagentsBeside?: boolean
  /** Or else they are somewhere under this folder, given the path of the session's own. */
  subagentsFolder?(path: string): string
  /** A session's files interleave, so its records are exported in order of time. */
  readonly interleaves?: boolean
  readonly recovery?: Recovery
  /** Absent: its sessions are neither listed by `ps` nor reopened. */
  readonly running?: Running
  /** Whether a file that holds this record is in this format. */
  wrote(record: JsonObject): boolean
  /** The agents whose records cannot be told from its own. */
  readonly isLike?: ReadonlyArray<string>
  /** The session that a record names. */
  sessionIn(record: JsonObject): string | null
  /** Where only its first record shows that a file is a subagent's: the session or subagent that it is part of. */
  parentIn?(record: JsonObject): string | null
  /** What a record adds to a path's account of its file. */
  identityIn?(record: JsonObject): Pick<Recognised, "key" | "subagent">
  /** The working folder that a record names. Absent: its `cwd`, or its payload's. */
  folderIn?(record: JsonObject): string | null
  /** The working folder, where the agent keeps it outside the transcript at `path`. */
  folderAround?(path: string, around: Surroundings): string | null
  /** Where its working folder cannot be found: whether a transcript's path fits one in or under `folder`. */
  mayHaveRunIn?(path: string, folder: string): boolean
  converter(piece: Piece, origin: Origin, remembered: JsonObject): Converter
}

export const named = <A extends Pick<Agent, "name">>(all: ReadonlyArray<A>, name: string): A | undefined =>
  all.find((each) => each.name === name)

/** The format that a file's first records are in. Where two agents write alike, it is the one that was `expected`. */
export const writerOf = (
  records: ReadonlyArray<JsonObject>,
  agents: ReadonlyArray<Agent>,
  expected?: Agent,
): Agent | undefined => {
  const first = agents.find(({ wrote }) => records.some(wrote))
  return first && expected?.isLike?.includes(first.name) ? expected : first
}

/** A short id may be only a counter, which other sessions use too. */
export const scopeOf = (id: string, session: string): string | null => (id.length < 16 ? session : null)

export const isUuid = (id: string): boolean => /^[0-9a-f]{8}-[0-9a-f-]{27}$/.test(id)

/** The folders in a variable that has commas between them. */
export const foldersIn = (list: string | undefined): ReadonlyArray<string> | undefined =>
  list?.split(",").flatMap((folder) => folder.trim() || [])
