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
import { InvalidMutation, inboxState } from "../../../graph/mod.ts"
import { counted, parseRange, Strings, sumOf } from "../../../platform/mod.ts"
import { currentProject, projectErrors } from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { corpusErrors, Freshness, inFreshCorpus, keptFindings } from "../../../trace/mod.ts"
import { byEvidence } from "../evidence.ts"
import { type History, historiesOf, inPlaceOf, subjectOf } from "../history/places.ts"
import { Candidate, Judgement, LESSON, Lesson, type Sighting, shortLessonId, type Taught } from "../lesson.ts"
import { lessonLines, lessonRows } from "../text.ts"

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
  /** From a server: changes whenever its lessons do. */
  state: Schema.optional(Schema.String),
  ...notReadField,
})
type Learned = typeof Learned.Type

const SHOWN_IN_FULL = 5

/** Sends what each history teaches, unless neither it nor its project's lessons have changed since that was last done. */
const learnFrom = Effect.fnUntraced(function* <E>(
  histories: ReadonlyArray<History>,
  given: string,
  send: (taught: Taught) => Effect.Effect<Learned, E>,
) {
  const subjects = yield* Effect.forEach(histories, (history) =>
    Effect.map(inPlaceOf(history)(send({ candidates: [], judgements: [] })), (learned) => ({
      ...subjectOf("taught", history, given),
      learned,
    })),
  )
  const teach = Effect.fnUntraced(function* (stale: Readonly<typeof subjects>) {
    const { notesOfEach, taughtBy } = yield* Effect.promise(() => import("../history/candidates.ts"))
    const { learnList } = yield* Effect.promise(() => import("./list.ts"))
    for (const [subject, notes] of Arr.zip(stale, yield* notesOfEach(stale))) {
      const stored = subject.learned.state ? yield* inPlaceOf(subject)(learnList.serve({ status: "any" })) : undefined
      subject.learned = yield* inPlaceOf(subject)(send(taughtBy(notes, stored?.lessons ?? [])))
    }
    return stale.map(({ learned }) => learned.state ?? "")
  })
  yield* keptFindings({
    schema: Schema.String,
    subjects,
    find: teach,
    holds: (state, { learned }) => state === learned.state,
  })
  return subjects.map(({ learned }) => learned)
})

export const learn = operationWithLocalStep({
  path: "learn",
  description: "find what works and what never has in this project's transcripts, and hold it for review",
  effect: "writes",
  access: { reach: "project" },
  bulk: true,
  idempotent: true,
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
        const isRecent = ({ session }: Sighting) => recent.has(session)
        const parts = yield* learnFrom(histories, String(recent.size), ({ candidates, judgements }) =>
          send({ candidates: candidates.filter(({ sightings }) => sightings.some(isRecent)), judgements }),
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
  run: Effect.fnUntraced(function* (taught) {
    const isEmpty = taught.candidates.length + taught.judgements.length === 0
    const proposed = isEmpty ? {} : yield* (yield* Effect.promise(() => import("../proposing.ts"))).propose(taught)
    const { open, state } = yield* (yield* Store).read(inboxState((yield* currentProject)?.id ?? "", LESSON))
    return { lessons: [], corroborated: 0, withdrawn: 0, ...proposed, waiting: open, state, sessions: 0, skipped: [] }
  }),
  isPartial: ({ skipped }) => skipped.length > 0,
  render: ({ lessons, corroborated, withdrawn, waiting, sessions, skipped, not_read }, style, { all, since }) => {
    if (sessions + waiting + withdrawn + skipped.length === 0 && since === undefined)
      return all
        ? ["No transcripts were found to learn from.", style.next(command`trace status`)]
        : ["No session has run here, so there is nothing to learn from.", style.next(command`learn --all`)]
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
