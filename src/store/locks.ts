// PostgreSQL's advisory locks, each held until its transaction ends. SQLite has one writer at a time, and needs none.
import * as Effect from "effect/Effect"
import { type Query, query } from "./rows.ts"

/** "orlp" in ASCII, to keep clear of other programs' locks in the same database. */
const ORLOP = 0x6f726c70

export const LOCK_STORE = `select pg_advisory_xact_lock(${ORLOP}, 0)`
export const SHARE_STORE = `select pg_advisory_xact_lock_shared(${ORLOP}, 0)`

/** Within `Store.writeShared`, waits until no other transaction holds the part of this name, such as a project's id. */
export const lockPart = (name: string): Query =>
  query((sql) =>
    sql.onDialectOrElse({
      pg: () => sql`select pg_advisory_xact_lock(${ORLOP + 1}, hashtext(${name}))`,
      orElse: () => Effect.void,
    }),
  )
