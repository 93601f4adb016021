// What each session has been told and has done. Keys are stored as hashes, so that erasing memory leaves no text here.

import { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { isUnwritable, StoreBusy, type StoreError } from "../../contract/mod.ts"
import { sha256 } from "../../platform/mod.ts"
import {
  findAll,
  findColumn,
  findNumber,
  insertAll,
  jsonList,
  lockPart,
  type Query,
  query,
  Store,
  Text,
} from "../../store/mod.ts"

/** `told`: a piece of memory. `prompted`: an instruction. `failed`: a check. `edited`: a file. */
type MarkKind = "told" | "prompted" | "failed" | "edited"

const hashOf = (key: string): string => sha256(key, 12)

/** Whose marks are meant. */
export interface Marking {
  readonly project: string
  readonly session: string
}

/**
 * Changes a session's marks, or gives `otherwise` where the store is busy or cannot be written. Marks only keep a thing
 * from being told twice, which is better than not telling it.
 */
export const ifWritable = <A>(
  { session }: Marking,
  change: Query<A>,
  otherwise: A,
): Effect.Effect<A, StoreError, Store> =>
  Effect.flatMap(Store, ({ writeShared }) =>
    Effect.catchIf(
      writeShared(Effect.zipRight(lockPart(`marks of ${session}`), change)),
      (error) => error._tag === StoreBusy.code || isUnwritable(error),
      () => Effect.succeed(otherwise),
    ),
  )

/** Those of the keys that the session has no such mark for. */
export const unmarked = Effect.fnUntraced(function* (
  { project, session }: Marking,
  kind: MarkKind,
  keys: ReadonlyArray<string>,
) {
  const sql = yield* SqlClient
  const hashes = keys.map(hashOf)
  const marked = yield* findColumn(Text)`
    select key_hash from session_marks
    where project_id = ${project} and session = ${session} and kind = ${kind} and forgotten_at = ''
      and key_hash in ${jsonList(sql, hashes)}`
  return keys.filter((key) => !marked.includes(hashOf(key)))
})

/** Marks the keys, and gives those that had no mark. Of two hooks that race, one gets the key. */
export const mark = Effect.fnUntraced(function* (
  marking: Marking,
  kind: MarkKind,
  keys: ReadonlyArray<string>,
  at: string,
) {
  const fresh = yield* unmarked(marking, kind, [...new Set(keys)])
  const row = { project_id: marking.project, session: marking.session, kind, marked_at: at }
  yield* insertAll(
    "session_marks",
    fresh.map((key) => ({ ...row, key_hash: hashOf(key) })),
  )
  return fresh
})

export const countMarks = ({ project, session }: Marking, kind: MarkKind) =>
  findNumber`select count(*) from session_marks
      where project_id = ${project} and session = ${session} and kind = ${kind}`

/** The session no longer has what it was told, so all of that may be said again. */
export const forgetTold = ({ project, session }: Marking, at: string) =>
  query(
    (sql) => sql`update session_marks set forgotten_at = ${at}
      where project_id = ${project} and session = ${session} and kind = 'told' and forgotten_at = ''`,
  )

/** What was told is kept, for `learn stats`. */
export const dropMarksBefore = (project: string, at: string) =>
  query(
    (sql) => sql`delete from session_marks
      where project_id = ${project} and kind in ('prompted', 'failed', 'edited') and marked_at < ${at}`,
  )

export const Injection = Schema.Struct({ session: Schema.String, at: Schema.String })

export const injectionsOf = (project: string, key: string, since: string) =>
  findAll(Injection.fields)`
      select session, marked_at as at from session_marks
      where project_id = ${project} and kind = 'told' and key_hash = ${hashOf(key)} and marked_at >= ${since}
      order by marked_at`
