// Work that only reads is given up when its caller leaves. A write goes on, so that a retry finds its receipt.
import * as Effect from "effect/Effect"
import { accessOf, type ServedOn, Unavailable } from "../../contract/mod.ts"

class CallerLeft extends Unavailable("caller_left") {}

/** Watching costs every request something, so it is kept to the reads that can take long. */
export const isAbandonable = (operation: ServedOn<unknown>): boolean =>
  operation.effect === "reads" && accessOf(operation).reach === "transcripts"

/** Waits until the request's connection has closed. */
export const closingOf = ({ signal }: Request): Effect.Effect<void> =>
  Effect.async((resume, done) => {
    if (signal.aborted) resume(Effect.void)
    else signal.addEventListener("abort", () => resume(Effect.void), { signal: done })
  })

export const until = <A, E, R>(
  leaving: Effect.Effect<void>,
  work: Effect.Effect<A, E, R>,
): Effect.Effect<A, E | CallerLeft, R> =>
  Effect.raceFirst(work, Effect.zipRight(leaving, new CallerLeft({ message: "the request was cancelled" })))

/** The calls under way that a later request may cancel, by name. */
export const makeCancellations = () => {
  const waiting = new Set<{ readonly name: string; readonly cancel: () => void }>()
  return {
    cancel: (name: string): void => {
      for (const call of waiting) if (call.name === name) call.cancel()
    },
    of: (name: string): Effect.Effect<void> =>
      Effect.async((resume) => {
        const call = {
          name,
          cancel: () => {
            waiting.delete(call)
            resume(Effect.void)
          },
        }
        waiting.add(call)
        return Effect.sync(() => waiting.delete(call))
      }),
  }
}
