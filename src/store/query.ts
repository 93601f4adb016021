import { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"

/** SQL that is still to be run in a transaction. */
export type Query<A = void, E = never, R = never> = Effect.Effect<A, E | SqlError, SqlClient | R>

export const query = <A>(build: (sql: SqlClient) => Effect.Effect<A, SqlError>): Query<A> =>
  Effect.flatMap(SqlClient, build)
