import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"

/** Time as it passes for other processes, whatever clock the program runs on. */
export const inRealTime = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.suspend(() => Effect.withClock(effect, Clock.make()))
