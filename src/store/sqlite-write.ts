// SQLite's own wait for the write lock blocks the process, with its signals and its other requests. This one does not.

import type { SqlClient } from "@effect/sql/SqlClient"
import { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { inRealTime } from "../platform/mod.ts"
import { bracketed } from "./transactions.ts"

const LONGEST_PAUSE_MS = 20

const isBusy = (error: unknown): boolean =>
  error instanceof SqlError && Predicate.hasProperty(error.cause, "code") && /BUSY/.test(String(error.cause.code))

/**
 * Runs a body under the write lock, which it waits for as long as the connection's `busy_timeout` says. It holds the
 * connection's `turn` only while it tries, so reads go on meanwhile.
 */
export const writeWhenFree = <A, E, R>(
  sql: SqlClient,
  turn: Effect.Semaphore,
  body: Effect.Effect<A, E, R>,
): Effect.Effect<A, E | SqlError, Exclude<R, SqlClient>> => {
  let patienceMs = 0
  let hasBegun = false
  let waitingSince: number | undefined

  const begin = Effect.acquireUseRelease(
    Effect.zipLeft(sql<{ timeout: number }>`pragma busy_timeout`, sql`pragma busy_timeout = 0`),
    ([usual]) => {
      patienceMs = usual?.timeout ?? 0
      return sql`begin immediate`
    },
    ([usual]) => Effect.ignore(sql.unsafe(`pragma busy_timeout = ${usual?.timeout ?? 0}`)),
  )
  const work = Effect.flatMap(begin, () => {
    hasBegun = true
    return body
  })
  const attempt = turn.withPermits(1)(bracketed(sql, [undefined, "commit", "rollback"], work))

  const tryAgain = (tries: number): Effect.Effect<A, E | SqlError, Exclude<R, SqlClient>> =>
    Effect.catchAll(attempt, (error) => {
      waitingSince ??= performance.now()
      if (hasBegun || !isBusy(error) || performance.now() - waitingSince >= patienceMs) return Effect.fail(error)
      const notice = tries === 1 ? Effect.logDebug("waiting for another process to finish its write") : Effect.void
      const pause = inRealTime(Effect.sleep(Math.min(tries, LONGEST_PAUSE_MS)))
      return Effect.flatMap(Effect.zipRight(notice, pause), () => tryAgain(tries + 1))
    })
  return tryAgain(1)
}
