import * as Effect from "effect/Effect"
import { candidatesOf, judgementsOf } from "./history/candidates.ts"
import { historyOfCaller } from "./history/places.ts"
import { learn } from "./operations/learn.ts"
import { learnList } from "./operations/list.ts"

/** Tries the project's accepted lessons on the sessions that have run since, and proposes nothing. */
export const rejudge = Effect.gen(function* () {
  const { lessons } = yield* learnList.serve({ status: "accepted" })
  if (lessons.every(({ remedy }) => remedy === null)) return
  const history = yield* historyOfCaller
  const judgements = yield* judgementsOf(history, (yield* candidatesOf([history])).flat(), lessons)
  // A caller who may only read, or a store that is busy, leaves it to the next.
  if (judgements.length > 0) yield* Effect.ignore(learn.serve({ candidates: [], judgements }))
}).pipe(Effect.catchTag("usage", Effect.die))
