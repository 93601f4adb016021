import * as Effect from "effect/Effect"
import { inRealTime } from "../../platform/mod.ts"

/** Gives `otherwise` in place of a part that fails in any way or is slow, so that the other parts are still told. */
export const withinTime =
  <const B>(ms: number, otherwise: B) =>
  <A, E, R>(part: Effect.Effect<A, E, R>): Effect.Effect<A | B, never, R> =>
    Effect.raceFirst(
      Effect.catchAllCause(part, () => Effect.succeed(otherwise)),
      Effect.as(inRealTime(Effect.sleep(ms)), otherwise),
    )
