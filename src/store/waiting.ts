import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { StoreError } from "../contract/mod.ts"
import { inRealTime } from "../platform/mod.ts"
import { LocalDatabases } from "./database.ts"

const POLL_MS = 25

/** Holds a lock across processes until the scope closes, waiting for it up to `patienceMs`. */
export const awaitLock = Effect.fnUntraced(function* (
  file: string,
  patienceMs: number,
  whileWaiting: Effect.Effect<void> = Effect.void,
): Effect.fn.Return<void, StoreError, LocalDatabases | Scope.Scope> {
  const { lock } = yield* LocalDatabases
  // A failed attempt must close its own connection, so the lock is tried out in a scope of its own first.
  const attempt = Effect.zipRight(Effect.scoped(lock(file)), lock(file))
  for (let waited = 0; ; waited += POLL_MS) {
    const outcome = yield* Effect.either(attempt)
    if (outcome._tag === "Right") return
    if (outcome.left._tag !== "store_busy" || waited >= patienceMs) return yield* outcome.left
    yield* whileWaiting
    yield* inRealTime(Effect.sleep(POLL_MS))
  }
})
