import * as Effect from "effect/Effect"
import { release } from "../rules/lifecycle.ts"
import { isStale } from "../rules/task.ts"
import { amend } from "../storage/journal.ts"
import { hasStaleClaim, selectRows } from "../storage/listing.ts"
import { getTask, idsOf, loadTasks, tasksWith } from "../storage/tasks.ts"
import { reading, writing } from "../storage/transaction.ts"

/** Every task whose lease has run out, oldest first. */
export const staleClaims = reading({}, function* () {
  return yield* loadTasks(idsOf(yield* selectRows({ where: [yield* hasStaleClaim] })))
})

/**
 * Releases a claim, with a note, only if it is still stale and still the one that was seen.
 * Says whether it did: a holder who came back in the meantime keeps the task.
 */
export const releaseStaleClaim = (seen: { readonly id: string; readonly version: number }, note: string, as: string) =>
  writing({ as, message: note }, function* (by) {
    const task = yield* getTask(seen.id)
    if (task.version !== seen.version || !isStale(task, by.now)) return false
    yield* amend(task, [...(yield* Effect.orDie(release(task, by))), { type: "noted", set: {}, text: note }])
    return true
  })

/** The tasks that were added with these keys. */
export const tasksByKey = (keys: Iterable<string>) => reading({}, () => tasksWith("key", keys))
