// What histories teach, and what they say of the lessons that are stored.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { groupBy } from "../../../platform/mod.ts"
import { keptFindings } from "../../../trace/mod.ts"
import { Backtest, byUsefulness, isContradicted } from "../evidence.ts"
import { Candidate, dedupeKeyOf, type Fix, identityOf, type Lesson } from "../lesson.ts"
import { culpritOf } from "../remedies/remedy.ts"
import { fits } from "../remedies/stages.ts"
import { EDITION, type Notes, notesOf } from "./notes.ts"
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

const candidatesIn = (history: ReadonlyArray<Notes>): ReadonlyArray<Candidate> => [
  ...replay(history).map((lesson, _, all) => ({
    teaches: lesson.fix,
    sightings: lesson.sightings,
    backtest: lesson.backtest,
    is_proposed: isProposed(lesson, all),
  })),
  ...rulesIn(history),
]

/** A history is known by its first session. */
const subjectOf = (topic: string, history: History, given = "") => ({
  ...history,
  name: `${topic} ${history.sessions[0]?.id}`,
  given: EDITION + given,
})

/** For each history, in their order. */
export const candidatesOf = (histories: ReadonlyArray<History>) =>
  keptFindings({
    schema: Schema.Array(Candidate),
    subjects: histories.map((history) => subjectOf("lessons", history)),
    find: (stale) => Effect.map(notesOfEach(stale), (notes) => notes.map(candidatesIn)),
  })

export const Judgement = Schema.Struct({ id: Schema.String, backtest: Backtest })
export type Judgement = typeof Judgement.Type

const fixOf = ({ signature, remedy, advice }: Lesson): ReadonlyArray<Fix> =>
  signature && remedy && advice
    ? [{ kind: "fix", signature, remedy, advice, about: culpritOf(remedy) ?? [], command: "", line: "" }]
    : []

/** Lessons that were learned elsewhere, or from sessions that are gone, each with that session to its credit. */
const judgeOthers = (history: History, lessons: ReadonlyArray<Lesson>) => {
  const judge = (notes: ReadonlyArray<Notes>): ReadonlyArray<Judgement> => {
    const replayed = new Map(replay(notes, lessons.flatMap(fixOf)).map((each) => [identityOf(each.fix), each.backtest]))
    return lessons.flatMap((lesson) => {
      const backtest = replayed.get(identityOf(lesson))
      // A history that never met it has nothing to say against what another found.
      return backtest && backtest.sessions_for + backtest.sessions_against + backtest.sessions_passed > 0
        ? { id: lesson.id, backtest: { ...backtest, sessions_for: backtest.sessions_for + 1 } }
        : []
    })
  }
  return keptFindings({
    schema: Schema.Array(Judgement),
    subjects: lessons.length === 0 ? [] : [subjectOf("judged", history, lessons.map(({ id }) => id).join())],
    find: (stale) => Effect.map(notesOfEach(stale), (notes) => notes.map(judge)),
  }).pipe(Effect.map((lists) => lists.flat()))
}

/** What a history says of stored lessons, where that differs from what they hold. `candidates` are what it teaches. */
export const judgementsOf = Effect.fnUntraced(function* (
  history: History,
  candidates: ReadonlyArray<Candidate>,
  stored: ReadonlyArray<Lesson>,
) {
  const lessons = stored.filter(({ remedy, status }) => remedy !== null && status !== "rejected")
  const found = new Map(
    candidates.flatMap(({ teaches, backtest }) => (teaches.kind === "fix" ? [[identityOf(teaches), backtest]] : [])),
  )
  const own = lessons.flatMap((lesson) => {
    const backtest = found.get(identityOf(lesson))
    return backtest ? { id: lesson.id, backtest } : []
  })
  const others = yield* judgeOthers(
    history,
    lessons.filter((lesson) => !found.has(identityOf(lesson))),
  )
  const held = new Map(lessons.map(({ id, backtest }) => [id, JSON.stringify(backtest)]))
  return [...own, ...others].filter(({ id, backtest }) => held.get(id) !== JSON.stringify(backtest))
})
