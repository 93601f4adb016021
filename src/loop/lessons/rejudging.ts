import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { keptFindings } from "../../trace/mod.ts"
import { historyOfCaller, subjectOf } from "./history/places.ts"
import { Judgement } from "./lesson.ts"
import { learn } from "./operations/learn.ts"
import { learnList } from "./operations/list.ts"

/** Tries the project's accepted lessons on the sessions that have run since, and proposes nothing. */
export const rejudge = Effect.gen(function* () {
  const { lessons } = yield* learnList.serve({ status: "accepted" })
  if (lessons.every(({ remedy }) => remedy === null)) return
  const found = yield* keptFindings({
    schema: Schema.Array(Judgement),
    subjects: [
      subjectOf(
        "judged",
        yield* historyOfCaller,
        lessons
          .map(({ id }) => id)
          .sort()
          .join(),
      ),
    ],
    find: Effect.fnUntraced(function* (histories) {
      const { notesOfEach, taughtBy } = yield* Effect.promise(() => import("./history/candidates.ts"))
      return (yield* notesOfEach(histories)).map((notes) => taughtBy(notes, lessons).judgements)
    }),
  })
  const held = new Map(lessons.map(({ id, backtest }) => [id, JSON.stringify(backtest)]))
  const judgements = found.flat().filter(({ id, backtest }) => held.get(id) !== JSON.stringify(backtest))
  // A caller who may only read, or a store that is busy, leaves it to the next.
  if (judgements.length > 0) yield* Effect.ignore(learn.serve({ candidates: [], judgements }))
}).pipe(Effect.catchTag("usage", Effect.die))
