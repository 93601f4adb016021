import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"

/** Receipts repeat the answers to recent writes, so whatever erases text for good must blank them too. */
export const blankReceipts: Effect.Effect<void, SqlError, SqlClient> = Effect.flatMap(
  SqlClient,
  (sql) => sql`update receipts set body = null`,
)
