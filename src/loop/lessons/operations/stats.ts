import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  command,
  isStale,
  NoArguments,
  notReadField,
  operationWithLocalStep,
  refreshField,
} from "../../../contract/mod.ts"
import { columns, NumberOrNull, StringOrNull } from "../../../platform/mod.ts"
import { currentProject, projectErrors } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { corpusErrors, inFreshCorpus, listSessions } from "../../../trace/mod.ts"
import { Injection, injectionsOf } from "../../nudges/marks.ts"
import { notesOf } from "../history/notes.ts"
import { placesOfCaller } from "../history/places.ts"
import { failedIn, type Trial } from "../history/trials.ts"
import { Lesson, shortLessonId } from "../lesson.ts"
import { isFor } from "../matching.ts"
import { Remedy } from "../remedies/remedy.ts"
import { storedLessons } from "./shared.ts"

const LessonStats = Schema.Struct({
  id: Schema.String,
  summary: Schema.String,
  signature: StringOrNull,
  remedy: Schema.NullOr(Remedy),
  silenced: Lesson.fields.silenced,
  accepted_at: Schema.String,
  injected: Schema.Number,
  injections: Schema.Array(Injection),
  /** Failures with its signature since it was accepted. Null for a rule, and where transcripts are out of reach. */
  came_back: NumberOrNull,
  /** Those of them in a session that had already been told the fix. */
  despite_fix: NumberOrNull,
})
type LessonStats = typeof LessonStats.Type

type SeenFailure = Trial & { readonly session: string }

/** The failures that a lesson is for, since it was accepted. */
export const recurrencesOf = (lesson: LessonStats, failures: ReadonlyArray<SeenFailure>) =>
  failures
    .filter((failure) => failure.at >= Date.parse(lesson.accepted_at) && isFor(lesson, failedIn(failure)))
    .map((failure) => ({
      session: failure.session,
      at: failure.at,
      signature: lesson.signature ?? "",
      // A call is dated by its start, so the failure that brought the fix comes before the injection.
      despite_fix: lesson.injections.some(
        ({ session, at }) => session === failure.session && Date.parse(at) < failure.at,
      ),
    }))

const withRecurrences = (lesson: LessonStats, failures: ReadonlyArray<SeenFailure>): LessonStats => {
  if (lesson.signature === null) return lesson
  const since = recurrencesOf(lesson, failures)
  return { ...lesson, came_back: since.length, despite_fix: since.filter(({ despite_fix }) => despite_fix).length }
}

/** The project's failures since the first of these fixes was accepted. */
export const failuresSince = Effect.fnUntraced(function* (lessons: ReadonlyArray<LessonStats>) {
  const times = lessons.flatMap(({ signature, accepted_at }) => (signature ? Date.parse(accepted_at) : []))
  if (times.length === 0) return []
  const span = { start: Math.min(...times), end: Number.MAX_SAFE_INTEGER }
  const notes = yield* notesOf(yield* listSessions({ places: yield* placesOfCaller }, { span }))
  return notes.flatMap(({ session, trials }) => trials.map((trial): SeenFailure => ({ ...trial, session })))
})

/** All that can be said without transcripts. */
export const storedStats = Effect.gen(function* () {
  const project = (yield* currentProject)?.id ?? ""
  const known = yield* storedLessons()
  const having = (wanted: string) => known.filter(({ status }) => status === wanted)
  const lessons = yield* Effect.forEach(
    having("accepted"),
    ({ id, summary, signature, remedy, silenced, entity_key, settled_at }) =>
      Effect.map(injectionsOf(project, entity_key ?? "", settled_at ?? ""), (injections) => ({
        ...{
          id,
          summary,
          signature,
          remedy,
          silenced,
          accepted_at: settled_at ?? "",
          injected: injections.length,
          injections,
        },
        ...{ came_back: null, despite_fix: null },
      })),
  ).pipe((yield* Store).read)
  return {
    lessons: lessons.toSorted((a, b) => b.injected - a.injected),
    waiting: having("waiting").length,
    rejected: having("rejected").length,
  }
})

export const learnStats = operationWithLocalStep({
  path: "learn stats",
  description: "show how often each accepted lesson was told to an agent, and whether its failure came back",
  effect: "reads",
  access: { reach: "project", sandbox: "whole", explorer: true },
  input: NoArguments,
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({
    lessons: Schema.Array(LessonStats),
    waiting: Schema.Number,
    rejected: Schema.Number,
    ...notReadField,
  }),
  errors: [...corpusErrors, ...projectErrors],
  local: {
    args: Schema.Struct(refreshField),
    run: Effect.fnUntraced(function* ({ refresh }, send) {
      const stats = yield* send({})
      if (stats.lessons.every(({ signature }) => signature === null)) return stats
      return yield* Effect.map(failuresSince(stats.lessons), (failures) => ({
        ...stats,
        lessons: stats.lessons.map((lesson) => withRecurrences(lesson, failures)),
      })).pipe(inFreshCorpus({ refresh }))
    }),
  },
  run: () => storedStats,
  isPartial: isStale,
  render: ({ lessons, waiting, rejected }, style) => [
    ...(lessons.length === 0
      ? []
      : columns(
          style,
          lessons.map(({ id, injected, came_back, despite_fix, summary, silenced }) => [
            style.cyan(shortLessonId(id)),
            ...[injected, came_back, despite_fix].map((count) => String(count ?? "-")),
            silenced ? `${style.yellow("not told:")} ${summary}` : summary,
          ]),
          { header: ["id", "told", "came back", "despite fix", "lesson"], right: [1, 2, 3] },
        )),
    `${lessons.length} accepted, ${waiting} waiting, ${rejected} rejected.`,
    style.next(waiting > 0 ? command`learn review` : command`learn`),
  ],
})
