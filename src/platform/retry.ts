import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import * as Schedule from "effect/Schedule"

/** The wait after some failures in a row: each is twice the last, up to the longest. */
export const backoffMs = (failures: number, firstMs: number, longestMs = Number.POSITIVE_INFINITY): number =>
  Math.min(firstMs * 2 ** (failures - 1), longestMs)

interface Retries<E> {
  /** The first one counts. */
  readonly attempts: number
  readonly firstMs: number
  readonly longestMs: number
  readonly isTransient: (error: E) => boolean
  /** The wait that the other side asked for, which replaces the usual one. */
  readonly askedSeconds?: (error: E) => number | undefined
}

/** For `Effect.retry`. Waits vary by a quarter, so that callers who failed together do not come back together. */
export const backoff = <E>({ attempts, firstMs, longestMs, isTransient, askedSeconds }: Retries<E>) =>
  Schedule.intersect(Schedule.recurWhile(isTransient), Schedule.recurs(attempts - 1)).pipe(
    Schedule.addDelayEffect(([error, retries]) =>
      Effect.map(Random.nextRange(0.75, 1.25), (jitter) => {
        const asked = askedSeconds?.(error)
        return Math.min(asked === undefined ? backoffMs(retries + 1, firstMs * jitter) : asked * 1000, longestMs)
      }),
    ),
  )
