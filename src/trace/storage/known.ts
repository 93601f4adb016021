// What the catalog has of each source, to be compared with what is on disk.

import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import { findAll, findColumn, json, jsonList, Num, type Query, Text, trusted } from "../../store/mod.ts"
import { type FoundFile, isCompressed, type Resume, type SourceFile } from "../corpus/job.ts"
import { READER_EDITION } from "../corpus/planning/reader-edition.ts"

export interface Known {
  readonly key: string
  readonly path: string
  readonly size: number
  /** -1 if it must be read again although it has not changed. */
  readonly mtime: number
  readonly isThread: boolean
  readonly isGone: boolean
  readonly expiredAt: number | null
}

/** By key. Every answer waits for this, so rows come as lists, and a path that is the key comes once. */
export const loadKnown = Effect.fnUntraced(function* (
  ofSession?: string,
): Effect.fn.Return<ReadonlyMap<string, Known>, SqlError, SqlClient> {
  const sql = yield* SqlClient
  const rows = yield* sql`
    select key, nullif(path, key), size,
      iif(edition < ${READER_EDITION} and role = 'transcript' and expired_at is null, -1, mtime),
      key = agent || ':' || name, is_gone, expired_at
    from sources where not is_imported and ${ofSession === undefined ? sql`true` : sql`session_id = ${ofSession}`}`
    .values
  const known = new Map<string, Known>()
  for (const row of rows) {
    const key = String(row[0])
    known.set(key, {
      key,
      path: String(row[1] ?? key),
      size: Number(row[2]),
      mtime: Number(row[3]),
      isThread: row[4] === 1,
      isGone: row[5] === 1,
      expiredAt: row[6] === null ? null : Number(row[6]),
    })
  }
  return known
})

export const loadForgotten: Query<ReadonlySet<string>> = Effect.map(
  findColumn(Text)`select session_id from forgotten`,
  (ids) => new Set(ids),
)

export const hasChanged = (file: FoundFile, known: Known | undefined): boolean => {
  if (!known) return true
  if (known.path === file.path) return known.size !== file.size || known.mtime !== file.mtime
  // A database is still written to, and an export of it is not.
  if (known.isThread !== (file.thread !== undefined)) return !known.isThread
  // Found at another path. A shorter copy, as in an old backup, must not replace what was read.
  return isCompressed(file) !== isCompressed(known) || file.size >= known.size
}

/** Adds to each file that has not shrunk the point where the last pass left it. */
export const withResumePoints = (files: ReadonlyArray<SourceFile>): Query<ReadonlyArray<SourceFile>> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const rows = yield* findAll({ key: Text, size: Num, resume: json(trusted<Resume>()) })`
      select key, size, resume from sources
      where resume is not null and edition = ${READER_EDITION} and key in ${jsonList(
        sql,
        files.map(({ key }) => key),
      )}`
    const points = new Map(rows.map((row) => [row.key, row]))
    return files.map((file): SourceFile => {
      const point = points.get(file.key)
      return point && point.size < file.size ? { ...file, resume: point.resume } : file
    })
  })
