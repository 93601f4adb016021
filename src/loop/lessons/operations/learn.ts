import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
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
import { Inbox, InvalidMutation } from "../../../graph/mod.ts"
import { counted, loadRedact, parseRange, Strings, sumOf } from "../../../platform/mod.ts"
import { Caller, Projects, projectErrors } from "../../../project/mod.ts"
import { corpusErrors, Freshness, inFreshCorpus, listSessions } from "../../../trace/mod.ts"
import { asCaller } from "../../other-projects.ts"
import { byRepository, type Found, findCandidates, placesOfCaller } from "../finding.ts"
import { Candidate, inboxItemOf, Lesson, lessonOf, shortLessonId } from "../lesson.ts"
import { lessonLines, lessonRows } from "../text.ts"
import { storedLessons, WAITING } from "./shared.ts"

const Learned = Schema.Struct({
  /** The new ones. */
  lessons: Schema.Array(Lesson),
  /** Waiting lessons that were found again, in another place. */
  corroborated: Schema.Number,
  waiting: Schema.Number,
  sessions: Schema.Number,
  /** Transcripts and projects that were left out, and why. */
  skipped: Strings,
  ...notReadField,
})
type Learned = typeof Learned.Type

const NOTHING: Learned = { lessons: [], corroborated: 0, waiting: 0, sessions: 0, skipped: [] }
const SHOWN_IN_FULL = 5

const propose = Effect.fnUntraced(function* (candidates: ReadonlyArray<Candidate>) {
  const redact = yield* loadRedact
  const actor = (yield* Caller).actor.name
  const { project, results } = yield* (yield* Projects).write(({ id, name: project }) => {
    const add = (candidate: Candidate) => Inbox.add(id, inboxItemOf(candidate, { project, actor }), redact)
    return Effect.map(Effect.forEach(candidates, add), (results) => ({ project, results }))
  })
  const idsOf = (wanted: typeof Inbox.Addition.Type) =>
    new Set(results.flatMap(({ item, outcome }) => (outcome === wanted ? item.id : [])))
  const [added, latest] = [idsOf("added"), new Map(results.map(({ item }) => [item.id, item]))]
  return {
    lessons: [...latest.values()].flatMap((item) => (added.has(item.id) ? lessonOf(item, project) : [])),
    corroborated: [...idsOf("corroborated")].filter((id) => !added.has(id)).length,
  }
})

const candidatesOf = (found: ReadonlyArray<Found>) => ({ candidates: found.map(({ candidate }) => candidate) })

/** Several repositories may share a project, whose waiting lessons are then counted once. */
const together = (parts: ReadonlyArray<Learned & { readonly project: string }>): Learned => ({
  ...NOTHING,
  lessons: parts.flatMap(({ lessons }) => lessons),
  corroborated: sumOf(parts, ({ corroborated }) => corroborated),
  waiting: [...new Map(parts.map(({ project, waiting }) => [project, waiting])).values()].reduce((a, b) => a + b, 0),
  skipped: parts.flatMap(({ skipped }) => skipped),
})

const eachUnderItsOwn = Effect.fnUntraced(function* <E>(
  found: ReadonlyArray<Found>,
  send: (input: ReturnType<typeof candidatesOf>) => Effect.Effect<Learned, E>,
) {
  const { current } = yield* Projects
  const parts: Array<Learned & { readonly project: string }> = []
  for (const { repository, found: own } of yield* byRepository(found)) {
    const there = asCaller({ project: undefined, repository: Effect.succeedSome(repository) })
    const before = yield* Effect.either(there(current))
    if (before._tag === "Left") parts.push({ ...NOTHING, project: "", skipped: [before.left.message] })
    else if (!Option.getOrUndefined(before.right)?.project.archived_at) {
      const learned = yield* there(send(candidatesOf(own)))
      parts.push({ ...learned, project: Option.getOrUndefined(yield* there(current))?.project.id ?? "" })
    }
  }
  return together(parts)
})

export const learn = operationWithLocalStep({
  path: "learn",
  description: "find fixes and lasting corrections in this project's transcripts, and hold them for review",
  effect: "writes",
  access: { reach: "project" },
  bulk: true,
  input: marked(
    "exact",
    Schema.Struct({ candidates: required(Schema.Array(Candidate), "what transcripts were found to teach") }),
  ),
  cli: { negatable: ["refresh"] },
  output: Learned,
  errors: [...corpusErrors, ...projectErrors, BadUsage, InvalidMutation],
  local: {
    args: Schema.Struct({
      all: toggle("every repository's transcripts, each lesson under its own project"),
      since: timeField("only sessions since this date or time, or this long ago: 7d"),
      ...refreshField,
    }),
    run: ({ all, since, refresh }, send) =>
      Effect.gen(function* () {
        const span = yield* parseRange({ since }, { now: yield* Clock.currentTimeMillis })
        const sessions = yield* listSessions(all ? {} : { places: yield* placesOfCaller }, { span })
        yield* (yield* Feedback).progress(`looking for lessons in ${counted(sessions.length, "session")}`)
        const found = yield* findCandidates(sessions)
        const learned = all ? yield* eachUnderItsOwn(found, send) : yield* send(candidatesOf(found))
        return { ...learned, sessions: sessions.length, skipped: [...(yield* Freshness).notRead, ...learned.skipped] }
      }).pipe(inFreshCorpus({ refresh })),
  },
  run: Effect.fnUntraced(function* ({ candidates }) {
    // Finding nothing is no reason to create a project.
    const proposed = candidates.length > 0 ? yield* propose(candidates) : {}
    return { ...NOTHING, ...proposed, waiting: (yield* storedLessons(WAITING)).length }
  }),
  isPartial: ({ skipped }) => skipped.length > 0,
  render: ({ lessons, corroborated, waiting, sessions, skipped, not_read }, style, { all }) => {
    const found = lessons.length === 0 ? "No new lesson" : counted(lessons.length, "new lesson")
    const more = [corroborated > 0 && `${corroborated} seen again`, waiting > lessons.length && `${waiting} waiting`]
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
