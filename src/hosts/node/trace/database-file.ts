// Opens another program's SQLite file without a lock that could stop it, and without a new file in its folder.

import { closeSync, existsSync, openSync, readSync, realpathSync } from "node:fs"
import { pathToFileURL } from "node:url"
import Sqlite from "better-sqlite3"
import type { JsonObject } from "../../../platform/plain-json.ts"
import type { Select } from "../../../trace/convert/agent.ts"
import type { Databases } from "../../../trace/reader/disk.ts"
import { stampOf } from "./listing.ts"

const [LOG_HEADER_BYTES, FRAME_HEADER_BYTES] = [32, 24]
/** Its owner locks readers out only while it recovers or closes. */
const BUSY_TIMEOUT_MS = 2000

/** Whether a write-ahead log holds a commit: a frame with the header's salt, and a size for the database. */
const hasCommit = (log: string): boolean => {
  if (!existsSync(log)) return false
  const descriptor = openSync(log, "r")
  try {
    const [header, frame] = [Buffer.alloc(LOG_HEADER_BYTES), Buffer.alloc(FRAME_HEADER_BYTES)]
    readSync(descriptor, header, 0, header.length, 0)
    const frameBytes = frame.length + header.readUInt32BE(8)
    for (let at = header.length; readSync(descriptor, frame, 0, frame.length, at) === frame.length; at += frameBytes) {
      if (!frame.subarray(8, 16).equals(header.subarray(16, 24))) return false
      if (frame.readUInt32BE(4) !== 0) return true
    }
    return false
  } finally {
    closeSync(descriptor)
  }
}

interface Connection {
  readonly database: Sqlite.Database
  readonly select: Select
  /** Set if it takes no part in the owner's locking. What it reads is then sound only while the files keep this stamp. */
  readonly stamp: string | undefined
}

/** Even a read-only connection makes `-wal` and `-shm` files if they are missing, so each case has its own way in. */
const connect = (named: string): Connection => {
  const path = realpathSync(named)
  const stamp = stampOf(path).text
  const hasLog = hasCommit(`${path}-wal`)
  const isShared = hasLog && existsSync(`${path}-shm`)
  const unlocked = hasLog ? `vfs=${process.platform === "win32" ? "win32" : "unix"}-none` : "immutable=1"
  // The addon reads this once, as it loads. It lets a `file:` name carry options.
  process.env.SQLITE_USE_URI ??= "1"
  const database = new Sqlite(`${pathToFileURL(path)}?${isShared ? "readonly_shm=1" : unlocked}`, {
    readonly: true,
    timeout: BUSY_TIMEOUT_MS,
  })
  // This keeps the log's index in memory.
  if (hasLog && !isShared) database.pragma("locking_mode = exclusive")
  const statements = new Map<string, Sqlite.Statement<Array<string>, JsonObject>>()
  const select: Select = (sql, ...parameters) => {
    const statement = statements.get(sql) ?? database.prepare<Array<string>, JsonObject>(sql)
    statements.set(sql, statement)
    return statement.iterate(...parameters)
  }
  return { database, select, stamp: isShared ? undefined : stamp }
}

/** What a reader may meet in the moment that the owner makes or removes its log. */
const isOwnerInTransit = (error: unknown): boolean =>
  error instanceof Sqlite.SqliteError && /^SQLITE_(?:CANTOPEN|READONLY|PROTOCOL)/.test(error.code)

/** An unlocked read was overtaken by a write. Reading again is likely to work. */
class ChangedMeanwhile extends Error {
  constructor() {
    super("it changed while it was being read")
  }
}

/** Connections that stay open from one read to the next, until `close`. */
class DatabaseFiles implements Databases {
  readonly untilUndisturbed = untilUndisturbed
  private readonly open = new Map<string, Connection>()

  close(): void {
    for (const { database } of this.open.values()) database.close()
    this.open.clear()
  }

  *read<A>(path: string, read: (select: Select) => Iterable<A>): Generator<A> {
    const isStale = ({ stamp }: Connection) => stamp !== undefined && stamp !== stampOf(path).text
    const kept = this.open.get(path)
    if (kept && isStale(kept)) this.close()
    const connection = this.open.get(path) ?? connect(path)
    this.open.set(path, connection)
    try {
      connection.database.exec("begin")
      yield* read(connection.select)
    } catch (error) {
      if (!isStale(connection) && !isOwnerInTransit(error)) throw error
      this.close()
      throw isStale(connection) ? new ChangedMeanwhile() : error
    } finally {
      if (connection.database.inTransaction) connection.database.exec("rollback")
    }
    if (isStale(connection)) throw new ChangedMeanwhile()
  }
}

export const withDatabaseFiles = <A>(use: (files: Databases) => A): A => {
  const files = new DatabaseFiles()
  try {
    return use(files)
  } finally {
    files.close()
  }
}

const MOST_ATTEMPTS = 3

const untilUndisturbed = <A>(read: () => A): A => {
  for (let attempt = 1; ; attempt++) {
    try {
      return read()
    } catch (error) {
      const mayPass = error instanceof ChangedMeanwhile || isOwnerInTransit(error)
      if (!mayPass || attempt === MOST_ATTEMPTS) throw error
    }
  }
}
