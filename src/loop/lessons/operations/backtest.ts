import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, refreshField, toggle } from "../../../contract/mod.ts"
import { columns, counted, dollars, isoTime, StringOrNull, sumOf } from "../../../platform/mod.ts"
import { currentProject, projectErrors } from "../../../project/mod.ts"
import { corpusErrors, inFreshCorpus } from "../../../trace/mod.ts"
import { Backtest, byEvidence, Tally } from "../evidence.ts"
import { isProposed, notesOfEach } from "../history/candidates.ts"
import type { Notes } from "../history/notes.ts"
import { type History, historiesOf, inPlaceOf } from "../history/places.ts"
import { replay, Verdict } from "../history/replay.ts"
import { identityOf } from "../items.ts"
import { LessonStatus, shortLessonId } from "../lesson.ts"
import { Remedy } from "../remedies/remedy.ts"
import { learnList } from "./list.ts"

export const Replayed = Schema.Struct({
  /** Null until `learn` has proposed it. */
  id: StringOrNull,
  status: Schema.NullOr(LessonStatus),
  project: StringOrNull,
  signature: Schema.String,
  advice: Schema.String,
  remedy: Remedy,
  proposed: Schema.Boolean,
  backtest: Backtest,
  tellings: Schema.Array(
    Schema.Struct({
      session_id: Schema.String,
      step: Schema.Int,
      at: Schema.String,
      failed: Schema.String,
      /** The command that got past the failure, if one did. */
      next: StringOrNull,
      verdict: Verdict,
    }),
  ),
})
type Replayed = typeof Replayed.Type

export const replayedIn = Effect.fnUntraced(function* ({ repository }: History, notes: ReadonlyArray<Notes>) {
  const { lessons } = yield* Effect.catchTag(learnList.serve({ status: "any" }), "usage", Effect.die)
  const stored = new Map(lessons.map((lesson) => [identityOf(lesson), lesson]))
  const project = (yield* currentProject)?.name ?? repository?.name ?? null
  return replay(notes).map((lesson, _, all): Replayed => {
    const { fix, remedy, backtest, tellings } = lesson
    const { id = null, status = null } = stored.get(identityOf(fix)) ?? {}
    return {
      ...{ id, status, project, signature: fix.signature, advice: fix.advice, remedy, backtest },
      proposed: isProposed(lesson, all),
      tellings: tellings.map(({ session, trial: { steps, at, command, past = null }, verdict }) => ({
        ...{ session_id: session, step: steps[0], at: isoTime(at) },
        ...{ failed: command, next: past, verdict },
      })),
    }
  })
})

const totalOf = (lessons: ReadonlyArray<Replayed>): Tally => {
  const sum = (name: keyof Tally) => sumOf(lessons, ({ backtest }) => backtest[name])
  return {
    told: sum("told"),
    borne_out: sum("borne_out"),
    contradicted: sum("contradicted"),
    turns: sum("turns"),
    usd: sum("usd"),
  }
}

export const learnBacktest = operation({
  path: "learn backtest",
  description: "replay the history in time order: how often each lesson would have been told, and been right",
  effect: "reads",
  localOnly: true,
  input: Schema.Struct({ all: toggle("every repository's transcripts, each by itself"), ...refreshField }),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({
    sessions: Schema.Int,
    total: Tally,
    /** The best borne out first, with those that the history came to contradict. */
    lessons: Schema.Array(Replayed),
    ...notReadField,
  }),
  errors: [...corpusErrors, ...projectErrors],
  run: ({ all, refresh }) =>
    Effect.gen(function* () {
      const { histories, sessions } = yield* historiesOf(all)
      // Afresh, so that the costs are at today's prices.
      const parts = yield* Effect.forEach(Arr.zip(histories, yield* notesOfEach(histories, true)), ([history, notes]) =>
        inPlaceOf(history)(replayedIn(history, notes)),
      )
      const lessons = parts
        .flat()
        .filter(({ proposed, backtest }) => proposed || backtest.told > 0)
        .sort(byEvidence)
      return { sessions: sessions.length, total: totalOf(lessons), lessons }
    }).pipe(inFreshCorpus({ refresh })),
  isPartial: isStale,
  render: ({ sessions, total, lessons }, style, { all }) => {
    const [untold, told] = Arr.partition(lessons, ({ backtest }) => backtest.told + backtest.turns > 0)
    const rows = told.map(({ id, project, advice, proposed, backtest }) => [
      style.cyan(id ? shortLessonId(id) : "-"),
      ...[backtest.told, backtest.borne_out, backtest.contradicted, backtest.turns].map(String),
      dollars(backtest.usd),
      `${all ? `${project}: ` : ""}${proposed ? "" : `${style.yellow("not proposed:")} `}${advice}`,
    ])
    const header = ["id", "told", "borne out", "contradicted", "turns", "cost", "lesson"]
    const share = Math.round((100 * total.borne_out) / Math.max(1, total.told))
    const isNew = lessons.some(({ id, proposed }) => proposed && id === null)
    const scope = all || sessions === 0 ? "--all" : undefined
    return [
      ...(told.length === 0
        ? [`No lesson would have been told in ${counted(sessions, "session")}.`]
        : [
            ...columns(style, rows, { header, right: [1, 2, 3, 4, 5] }),
            "",
            `In ${counted(sessions, "session")}, lessons would have been told ${counted(total.told, "time")}: ${total.borne_out} borne out (${share}%), ${total.contradicted} contradicted.`,
            `Those failures took ${counted(total.turns, "turn")} and ${dollars(total.usd)}.`,
          ]),
      untold.length > 0 && `${counted(untold.length, "lesson")} had no later occasion to be told.`,
      style.next(isNew || lessons.length === 0 ? command`learn ${scope}` : command`learn list ${scope}`),
    ]
  },
})
