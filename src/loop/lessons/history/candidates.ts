// What histories teach, and what they say of the lessons that are stored.
import * as Effect from "effect/Effect"
import { groupBy } from "../../../platform/mod.ts"
import { byUsefulness, isContradicted } from "../evidence.ts"
import { dedupeKeyOf, identityOf } from "../items.ts"
import type { Candidate, Fix, Lesson, Taught } from "../lesson.ts"
import { culpritOf } from "../remedies/remedy.ts"
import { fits } from "../remedies/stages.ts"
import { type Notes, notesOf } from "./notes.ts"
import type { History } from "./places.ts"
import { type Replayed, replay } from "./replay.ts"

/** The notes of each history. Sessions are read together, whichever they are in. */
export const notesOfEach = Effect.fnUntraced(function* (histories: ReadonlyArray<History>, afresh?: boolean) {
  const notes = yield* notesOf(
    histories.flatMap(({ sessions }) => sessions),
    afresh,
  )
  const bySession = new Map(notes.map((each) => [each.session, each]))
  return histories.map(({ sessions }) => sessions.flatMap(({ id }) => bySession.get(id) ?? []))
})

/** What is contradicted is not proposed. Nor is a second way around the same words, which would never be told. */
export const isProposed = (lesson: Replayed, all: ReadonlyArray<Replayed>): boolean => {
  const stands = ({ remedy, backtest }: Replayed) => !isContradicted(remedy, backtest)
  const culprit = culpritOf(lesson.remedy)
  const rivals = all.filter(
    ({ fix, remedy }) => fix.signature === lesson.fix.signature && culprit && fits(culprit, culpritOf(remedy) ?? [""]),
  )
  return stands(lesson) && (rivals.filter(stands).sort(byUsefulness)[0] ?? lesson) === lesson
}

/** A resumed session's copy of a rule is not a second sighting. */
const rulesIn = (history: ReadonlyArray<Notes>): ReadonlyArray<Candidate> => {
  const said = history.flatMap(({ session, rules }) => rules.map((rule) => ({ ...rule, session })))
  return [...groupBy(said, ({ teaches }) => dedupeKeyOf(teaches)).values()].flatMap((same) => {
    const sightings = [...groupBy(same, ({ place }) => place).values()]
      .flatMap((copies) => copies.slice(0, 1))
      .map(({ session, place, step }) => ({ session, place, steps: [step, step] as const }))
    return same.slice(0, 1).map(({ teaches }) => ({ teaches, sightings, backtest: null, is_proposed: true }))
  })
}

const fixOf = ({ signature, remedy, advice }: Lesson): ReadonlyArray<Fix> =>
  signature && remedy && advice
    ? [{ kind: "fix", signature, remedy, advice, about: culpritOf(remedy) ?? [], command: "", line: "" }]
    : []

/** What a history says of lessons that were learned elsewhere, or from sessions that are gone. Those count for them too. */
const backtestsOf = (history: ReadonlyArray<Notes>, lessons: ReadonlyArray<Lesson>) =>
  (lessons.length === 0 ? [] : replay(history, lessons.flatMap(fixOf)))
    // A history that never met one has nothing to say against what another found.
    .filter(({ backtest }) => backtest.sessions_for + backtest.sessions_against + backtest.sessions_passed > 0)
    .map(({ fix, backtest }) => [identityOf(fix), { ...backtest, sessions_for: backtest.sessions_for + 1 }] as const)

/** What a history teaches, and what it says of the lessons that are stored. */
export const taughtBy = (history: ReadonlyArray<Notes>, stored: ReadonlyArray<Lesson>): Taught => {
  const replayed = replay(history)
  const own = new Map(replayed.map(({ fix, backtest }) => [identityOf(fix), backtest]))
  const lessons = stored.filter(({ remedy, status }) => remedy !== null && status !== "rejected")
  const backtests = new Map([
    ...backtestsOf(
      history,
      lessons.filter((lesson) => !own.has(identityOf(lesson))),
    ),
    ...own,
  ])
  return {
    candidates: [
      ...replayed.map((lesson) => ({
        ...{ teaches: lesson.fix, sightings: lesson.sightings, backtest: lesson.backtest },
        is_proposed: isProposed(lesson, replayed),
      })),
      ...rulesIn(history),
    ],
    judgements: lessons.flatMap((lesson) => {
      const backtest = backtests.get(identityOf(lesson))
      return backtest ? { id: lesson.id, backtest } : []
    }),
  }
}
