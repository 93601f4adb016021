import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { AlreadyApplied } from "../contract/mod.ts"
import { isoTime } from "../platform/mod.ts"
import { findOne, Num, query, Store, Text, TextOrNull } from "../store/mod.ts"
import { RequestIdReused } from "./errors.ts"

const RECEIPT_MS = 3_600_000

export interface Answer {
  readonly status: number
  readonly body: string
}

/**
 * Runs a write at most once for an id, and repeats its answer after that. The receipt commits with the write itself, so
 * it holds across a crash and between servers. A write that fails leaves no receipt.
 */
export const applyOnce = Effect.fnUntraced(function* <E, R>(
  { id, fingerprint }: { readonly id: string; readonly fingerprint: string },
  write: Effect.Effect<Answer, E, R>,
): Effect.fn.Return<Answer, E | AlreadyApplied | RequestIdReused | SqlError, R | SqlClient> {
  const sql = yield* SqlClient
  const now = yield* Clock.currentTimeMillis
  // Taken before the write, so that a duplicate on another server waits here for this transaction to end.
  const taken = yield* sql`insert into receipts (id, fingerprint, created_at)
      values (${id}, ${fingerprint}, ${isoTime(now)}) on conflict (id) do nothing returning id`
  if (taken.length > 0) {
    const answer = yield* write
    yield* sql`update receipts set status = ${answer.status}, body = ${answer.body} where id = ${id}`
    return answer
  }
  const receipt = yield* findOne({ fingerprint: Text, status: Num, body: TextOrNull })`
      select fingerprint, status, body from receipts where id = ${id}`
  if (receipt?.fingerprint !== fingerprint)
    return yield* new RequestIdReused({ message: "this Idempotency-Key was used for another request" })
  if (receipt.body !== null) return { status: receipt.status, body: receipt.body }
  return yield* new AlreadyApplied({ message: "this request was carried out before, and its answer is gone" })
})

/** Runs a served write in one transaction, which also drops the receipts that have expired. */
export const commit = Effect.fnUntraced(function* <E, R>(write: Effect.Effect<Answer, E, R>) {
  const expiry = isoTime((yield* Clock.currentTimeMillis) - RECEIPT_MS)
  const prune = query((sql) => sql`delete from receipts where created_at < ${expiry}`)
  return yield* (yield* Store).writeShared(Effect.zipLeft(write, prune))
})
