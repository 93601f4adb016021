import type { JsonObject } from "../../platform/mod.ts"
import type { Folder, Places } from "./agent.ts"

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

/** The queries for one version of a database's schema. */
export interface DatabaseSchema {
  /** The tables that they read. */
  readonly tables: ReadonlyArray<string>
  threads(select: Select): Iterable<Thread>
  /** The bytes in a thread's rows and the time of their last change, which show a row that changed in place. */
  measure(select: Select, id: string): { readonly size: number; readonly mtime: number }
  /** A thread as lines of JSON, for the agent's converter. */
  lines(select: Select, id: string): Iterable<string>
}

/** How to read an agent's SQLite database. The host opens it, and finds what changed. */
export interface DatabaseFormat {
  /** Each file that these lead to is a database. */
  folders(places: Places): ReadonlyArray<Folder>
  /** Newest first. A database may have several, and a thread is read from the first that lists it. */
  readonly schemas: ReadonlyArray<DatabaseSchema>
  /** The file names of other agents that use the same tables. */
  readonly lookalikes?: RegExp
}

export const isDatabaseName = (path: string): boolean => /\.(?:db|sqlite3?|vscdb)$/i.test(path)

/** A row as a line. Its JSON column goes in as it is, under `data`, so that it is parsed only once. */
export const rowLine = (table: string, { data, ...columns }: JsonObject): string =>
  `${JSON.stringify({ table, ...columns }).slice(0, -1)},"data":${data ?? null}}`
