import type { SqlClient } from "@effect/sql/SqlClient"
import type { SqlError } from "@effect/sql/SqlError"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { type Problem, problemIn, StoreBusy, StoreDown } from "../contract/mod.ts"
import type { Database } from "../store/mod.ts"
import { inBatches } from "./batches.ts"
import { type Answer, pruneReceipts } from "./receipts.ts"

type Write<R> = Effect.Effect<Answer, Problem | SqlError, R | SqlClient>

/** Runs a served write atomically, and answers once it is on disk. */
export type Commit<R> = (projectId: string | undefined, write: Write<R>) => Effect.Effect<Answer, Problem, R>

/** Waiting again, each in turn, would only multiply the wait. */
const isOutOfReach = ({ _tag }: Problem): boolean => _tag === StoreBusy.code || _tag === StoreDown.code

/**
 * Writes that come together share one transaction, and so one wait for the disk. If one of them fails, all are undone
 * and each runs again alone.
 */
export const groupCommit = <R>(store: Database): Commit<R> => {
  const atomically = <A>(body: Effect.Effect<A, Problem | SqlError, R | SqlClient>) =>
    store.writeShared(Effect.zipLeft(body, pruneReceipts))

  const together = (writes: ReadonlyArray<Write<R>>) => {
    // A commit that failed may still have landed, so its writes must not run again.
    let isCommitting = false
    return Effect.forEach(writes, (write) => Effect.map(write, (answer) => [write, answer] as const)).pipe(
      Effect.tap(() => {
        isCommitting = true
      }),
      atomically,
      Effect.catchSomeCause((cause) =>
        writes.length === 1 || isCommitting || isOutOfReach(problemIn(cause))
          ? Option.none()
          : Option.some(Effect.succeed([])),
      ),
      Effect.map((answers) => new Map(answers)),
    )
  }

  const newQueue = () => inBatches(Effect.yieldNow(), together)
  const queues = new Map<string | undefined, ReturnType<typeof newQueue>>()

  return (projectId, write) =>
    Effect.suspend(() => {
      // Where projects are locked one by one, two batches that each held several could wait for each other.
      const name = store.locksParts ? projectId : undefined
      const queue = queues.get(name) ?? newQueue()
      queues.set(name, queue)
      return Effect.flatMap(queue(write), (answers) => {
        const answer = answers.get(write)
        return answer ? Effect.succeed(answer) : atomically(write)
      })
    })
}
