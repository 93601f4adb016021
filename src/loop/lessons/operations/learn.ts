import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  marked,
  notReadField,
  operationWithLocalStep,
  refreshField,
  required,
  timeField,
  toggle,
} from "../../../contract/mod.ts"
import { InvalidMutation } from "../../../graph/mod.ts"
import { counted, parseRange, Strings, sumOf } from "../../../platform/mod.ts"
import { projectErrors } from "../../../project/mod.ts"
import { corpusErrors, Freshness, inFreshCorpus } from "../../../trace/mod.ts"
import { byEvidence } from "../evidence.ts"
import { candidatesOf, Judgement, judgementsOf } from "../history/candidates.ts"
import { historiesOf, inPlaceOf } from "../history/places.ts"
import { Candidate, Lesson, shortLessonId } from "../lesson.ts"
import { propose } from "../proposing.ts"
import { lessonLines, lessonRows } from "../text.ts"
import { learnList } from "./list.ts"

const Learned = Schema.Struct({
  /** The new ones, the best borne out first. */
  lessons: Schema.Array(Lesson),
  /** Waiting lessons that were found again, in another place. */
  corroborated: Schema.Number,
  /** Waiting lessons that are no longer proposed. */
  withdrawn: Schema.Number,
  waiting: Schema.Number,
  sessions: Schema.Number,
  /** Transcripts and projects that were left out, and why. */
  skipped: Strings,
  ...notReadField,
})

const SHOWN_IN_FULL = 5

export const learn = operationWithLocalStep({
  path: "learn",
  description: "find what works and what never has in this project's transcripts, and hold it for review",
  effect: "writes",
  access: { reach: "project" },
  bulk: true,
  input: marked(
    "exact",
    Schema.Struct({
      candidates: required(Schema.Array(Candidate), "what transcripts were found to teach"),
      judgements: required(Schema.Array(Judgement), "what they say of the lessons that are stored"),
    }),
  ),
  cli: { negatable: ["refresh"] },
  output: Learned,
  errors: [...corpusErrors, ...projectErrors, BadUsage, InvalidMutation],
  local: {
    args: Schema.Struct({
      all: toggle("every repository's transcripts, each lesson under its own project"),
      since: timeField("only lessons seen since this date or time, or this long ago: 7d"),
      ...refreshField,
    }),
    run: ({ all, since, refresh }, send) =>
      Effect.gen(function* () {
        const { start } = yield* parseRange({ since }, { now: yield* Clock.currentTimeMillis })
        const { histories, sessions, skipped } = yield* historiesOf(all)
        const recent = new Set(sessions.flatMap(({ id, ended_at }) => ((ended_at ?? 0) >= start ? id : [])))
        yield* (yield* Feedback).progress(`looking for lessons in ${counted(recent.size, "session")}`)
        const parts = yield* Effect.forEach(Arr.zip(histories, yield* candidatesOf(histories)), ([history, found]) =>
          Effect.gen(function* () {
            const stored = (yield* learnList.serve({ status: "any" })).lessons
            return yield* send({
              candidates: found.filter(({ sightings }) => sightings.some(({ session }) => recent.has(session))),
              judgements: yield* judgementsOf(history, found, stored),
            })
          }).pipe(inPlaceOf(history)),
        )
        return {
          lessons: parts.flatMap(({ lessons }) => lessons).sort(byEvidence),
          corroborated: sumOf(parts, ({ corroborated }) => corroborated),
          withdrawn: sumOf(parts, ({ withdrawn }) => withdrawn),
          waiting: sumOf(parts, ({ waiting }) => waiting),
          sessions: recent.size,
          skipped: [...(yield* Freshness).notRead, ...skipped],
        }
      }).pipe(inFreshCorpus({ refresh })),
  },
  run: (taught) => Effect.map(propose(taught), (proposed) => ({ ...proposed, sessions: 0, skipped: [] })),
  isPartial: ({ skipped }) => skipped.length > 0,
  render: ({ lessons, corroborated, withdrawn, waiting, sessions, skipped, not_read }, style, { all }) => {
    const found = lessons.length === 0 ? "No new lesson" : counted(lessons.length, "new lesson")
    const more = [
      corroborated > 0 && `${corroborated} seen again`,
      withdrawn > 0 && `${withdrawn} withdrawn`,
      waiting > lessons.length && `${waiting} waiting`,
    ]
    const [only] = lessons.length === 1 ? lessons : []
    const review = only
      ? command`learn accept ${shortLessonId(only.id)}`
      : command`learn review ${all ? "--all" : undefined}`
    return [
      `${[`${found} in ${counted(sessions, "session")}`, ...more.filter(Boolean)].join("; ")}.`,
      ...(lessons.length > SHOWN_IN_FULL
        ? lessonRows(lessons, style, all)
        : lessons.flatMap((lesson) => ["", ...lessonLines(lesson, style, all)])),
      ...Arr.difference(skipped, not_read ?? []).map((reason) => `${style.yellow("skipped:")} ${reason}`),
      lessons.length > 0 && "\nNo agent is told a lesson until you accept it.",
      style.next(waiting > 0 ? review : sessions === 0 && !all ? command`learn --all` : command`learn stats`),
    ]
  },
})
