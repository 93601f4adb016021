// What has been learned about one failure, and what the history says of that.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { inEveryProject } from "../other-projects.ts"
import { byEvidence } from "./evidence.ts"
import { notesOfEach } from "./history/candidates.ts"
import { historiesOf, inPlaceOf } from "./history/places.ts"
import { Lesson } from "./lesson.ts"
import { signaturesFor } from "./matching.ts"
import { Replayed, replayedIn } from "./operations/backtest.ts"
import { storedLessons } from "./operations/shared.ts"

export const FailureLessons = Schema.Struct({
  /** From a replay of the histories that it happened in, whether or not `learn` has proposed them. */
  replayed: Schema.Array(Replayed),
  /** In any project. */
  stored: Schema.Array(Lesson),
})

export const lessonsForFailure = Effect.fnUntraced(function* (signature: string, sessions: ReadonlyArray<string>) {
  const [wanted, signatures] = [new Set(sessions), signaturesFor([signature])]
  const isForIt = (lesson: { readonly signature: string | null }) => signatures.includes(lesson.signature ?? "")
  const all = (yield* historiesOf(true)).histories
  const histories = all.filter((history) => history.sessions.some(({ id }) => wanted.has(id)))
  const replayed = yield* Effect.forEach(Arr.zip(histories, yield* notesOfEach(histories)), ([history, notes]) =>
    inPlaceOf(history)(replayedIn(history, notes)),
  )
  const stored = yield* inEveryProject(storedLessons())
  const standing = replayed.flat().filter(({ id, proposed, backtest }) => id !== null || proposed || backtest.told > 0)
  return { replayed: standing.filter(isForIt).sort(byEvidence), stored: stored.flat().filter(isForIt) }
})
