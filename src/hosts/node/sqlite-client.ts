import type { Connection } from "@effect/sql/SqlConnection"
import { SqlError } from "@effect/sql/SqlError"
import * as SqliteClient from "@effect/sql-sqlite-node/SqliteClient"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreClient } from "../../store/mod.ts"
import { around, pinned, withReactivity } from "../sql/mod.ts"

/**
 * The client caches a statement that failed to prepare, though the table may be made or the lock freed a moment later.
 * Its cache goes by the text, so after such a failure every statement gets a new comment at its end.
 */
const forgettingFailures = (connection: Connection): Connection => {
  let failures = 0
  const count = ({ message }: SqlError) =>
    Effect.sync(() => {
      if (message.startsWith("Failed to prepare")) failures++
    })
  return {
    ...around(
      connection,
      (run) => (text, parameters) =>
        Effect.tapError(run(failures ? `${text} -- ${failures}` : text, parameters), count),
    ),
    // The client throws where such a statement cannot be prepared.
    executeUnprepared: (...statement) =>
      Effect.flatten(
        Effect.try({
          try: () => connection.executeUnprepared(...statement),
          catch: (cause) => new SqlError({ cause }),
        }),
      ),
  }
}

/** A connection until the scope closes. A file that cannot be opened is a defect, for the caller to name. */
export const openClient = Effect.fnUntraced(function* (
  filename: string,
  readonly = false,
): Effect.fn.Return<StoreClient, SqlError, Scope.Scope> {
  // The addon reads this once, as it loads. It lets a `file:` name carry options.
  process.env.SQLITE_USE_URI ??= "1"
  // The caller chooses the journal, since a lock or a read-only file must not get a write-ahead log.
  const client = yield* withReactivity(
    SqliteClient.make({ filename, readonly, disableWAL: true, prepareCacheSize: 500 }),
  )
  return pinned(client, forgettingFailures(yield* Effect.scoped(client.reserve)))
})
