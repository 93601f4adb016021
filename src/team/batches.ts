import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"

/** Keeps one batch from holding the store for long. */
const LARGEST_BATCH = 64

/** How long a batch waits for more callers, if the last one had several. One caller alone never waits this long. */
const BUSY_WAIT_MS = 10

/** No program's clock has a say in this. */
const pause = (ms: number) => Effect.async<void>((resume) => void setTimeout(() => resume(Effect.void), ms))

interface Batch<Item, Result, E> {
  readonly items: Array<Item>
  readonly result: Deferred.Deferred<Result, E>
}

/**
 * Lets callers that come together share one `run`, so the busier a server is, the less each request costs it.
 * A batch takes items until it has a `turn` and a moment has passed, and so always runs after they came.
 */
export const batchingCalls = <Item, Result, E, R>(
  run: (items: ReadonlyArray<Item>) => Effect.Effect<Result, E, R>,
  turn: Effect.Semaphore = Effect.unsafeMakeSemaphore(1),
): ((item: Item) => Effect.Effect<Result, E, R>) => {
  let open: Batch<Item, Result, E> | undefined
  let isBusy = false

  const lead = (batch: Batch<Item, Result, E>) =>
    Effect.suspend(() => pause(isBusy ? BUSY_WAIT_MS : 0)).pipe(
      Effect.flatMap(() => {
        if (open === batch) open = undefined
        isBusy = batch.items.length > 1
        return run(batch.items)
      }),
      turn.withPermits(1),
      Effect.intoDeferred(batch.result),
      // The others in its batch depend on the first caller.
      Effect.uninterruptible,
      Effect.zipRight(batch.result),
    )

  return (item) =>
    Effect.suspend(() => {
      if (open && open.items.length < LARGEST_BATCH) {
        open.items.push(item)
        return open.result
      }
      open = { items: [item], result: Deferred.unsafeMake(FiberId.none) }
      return lead(open)
    })
}
