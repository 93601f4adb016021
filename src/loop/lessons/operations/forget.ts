import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  NonBlank,
  operationWithLocalStep,
  optional,
  repeated,
  toggle,
} from "../../../contract/mod.ts"
import { ConfirmationRequired, Inbox, InboxItemNotFound } from "../../../graph/mod.ts"
import { counted, loadRedact, Strings, sumOf, truncate, unique } from "../../../platform/mod.ts"
import {
  Caller,
  clearingOwnHome,
  currentProject,
  erasedTextsField,
  erasing,
  OUT_OF_REACH,
  projectErrors,
} from "../../../project/mod.ts"
import { Store } from "../../../store/mod.ts"
import { inProject } from "../../other-projects.ts"
import { eraseLessons } from "../forgetting.ts"
import { LESSON, type Lesson, shortLessonId } from "../lesson.ts"
import { learnList } from "./list.ts"
import { LessonNotFound, lessonsNamed, notFound } from "./shared.ts"

const MOST_NAMED = 10

const fields = {
  ids: repeated(NonBlank, "the lessons"),
  force: toggle("erase them; without it, they are only named"),
  message: optional(NonBlank, "why, which --force needs"),
}

const learnedFrom = Effect.fnUntraced(function* (known: ReadonlyArray<Lesson>, typed: string) {
  const part = typed.trim().toLowerCase()
  const near = unique(known.flatMap(({ sessions }) => sessions)).filter(
    (id) => id.toLowerCase().startsWith(part) || id.toLowerCase().endsWith(part),
  )
  const exact = near.filter((id) => id.toLowerCase() === part)
  const [session, ...others] = exact.length > 0 ? exact : near
  if (others.length > 0) {
    return yield* new BadUsage({
      message: `${typed} could be any of the sessions ${near.slice(0, MOST_NAMED).join(", ")}; give more of the id`,
    })
  }
  return known.filter(({ sessions }) => session !== undefined && sessions.includes(session))
})

const unconfirmed = (what: string, ids: ReadonlyArray<string>, force: boolean, message: string | undefined) =>
  new ConfirmationRequired({
    message: `this would erase ${what}`,
    missing: [...(force ? [] : ["--force"]), ...(message ? [] : ["-m WHY"])],
    hint: command`learn forget ${ids.map(shortLessonId)} --force -m ${message ?? "no longer wanted"}`,
  })

const preview = (lessons: ReadonlyArray<Lesson>): string =>
  [
    `${counted(lessons.length, "lesson")} for good${lessons.some(({ status }) => status === "accepted") ? ", with all that memory holds about the accepted ones" : ""}:`,
    ...lessons
      .slice(0, MOST_NAMED)
      .map(({ id, status, summary }) => `  ${shortLessonId(id)}  ${status}  ${truncate(summary, 80)}`),
    ...(lessons.length > MOST_NAMED ? ["  …"] : []),
  ].join("\n")

/** All of them or none. Gives the number of claims that went with them, and their texts. */
const eraseNamed = Effect.fnUntraced(function* (ids: ReadonlyArray<string>, message: string) {
  const reason = (yield* loadRedact)(message)
  const project = yield* currentProject
  const items = yield* (yield* Store).read(Effect.forEach(ids, (id) => Inbox.get(project?.id ?? "", id)))
  for (const item of items) if (item.kind !== LESSON) return yield* notFound(item.id, [])
  const isNamed = ({ id }: Lesson) => items.some((item) => item.id === id)
  const { lessons, erased_texts } = yield* eraseLessons(project ? [project] : [], isNamed, reason)
  return { claims: sumOf(lessons, ({ claims }) => claims), erased_texts }
})

export const learnForget = operationWithLocalStep({
  ...erasing(fields),
  path: "learn forget",
  description: "erase lessons for good, by id or session, with what the accepted ones put in memory",
  cli: { positionals: ["ids"], short: { message: "m" } },
  output: Schema.Struct({ forgotten: Strings, claims: Schema.Int, ...erasedTextsField }),
  errors: [...projectErrors, BadUsage, ConfirmationRequired, LessonNotFound, InboxItemNotFound],
  local: {
    args: Schema.Struct({
      ...fields,
      session: repeated(NonBlank, "every lesson that was found in this session; the start or end of its id will do"),
    }),
    run: Effect.fnUntraced(function* ({ ids, session, force, message }, send) {
      if (ids.length + session.length === 0)
        return yield* new BadUsage({
          message: "name what to forget: lesson ids, or --session",
          hint: command`learn list --all --status any`,
        })
      const all = (yield* Caller).project?.source !== "--project"
      const known = (yield* learnList.call({ status: "any", all })).lessons
      const named = yield* lessonsNamed(known, ids)
      const found = yield* Effect.forEach(session, (id) => learnedFrom(known, id))
      const lessons = unique([...named, ...found.flat()])
      const idsOf = (some: ReadonlyArray<Lesson>) => some.map(({ id }) => id)
      if (
        lessons.length > 0 &&
        !(force && message) &&
        !(yield* (yield* Feedback).confirm(`This erases ${preview(lessons)}\nGo on?`))
      )
        return yield* unconfirmed(preview(lessons), idsOf(lessons), force, message)

      const agreed = { force: true, message: message ?? "confirmed at the terminal" }
      // An earlier call may have been stopped before it had scrubbed the files.
      if (lessons.length === 0) return force ? yield* send({ ids: [], ...agreed }) : { forgotten: [], claims: 0 }
      const parts = yield* Effect.forEach(
        Object.entries(Arr.groupBy(lessons, ({ project }) => project)),
        ([project, some]) => inProject(project)(clearingOwnHome({ ids: idsOf(some), ...agreed }, send)),
      )
      return {
        forgotten: parts.flatMap(({ forgotten }) => forgotten),
        claims: sumOf(parts, ({ claims }) => claims),
      }
    }),
  },
  run: Effect.fnUntraced(function* ({ ids, force, message, with_texts }) {
    if (!(force && message)) return yield* unconfirmed(`${counted(ids.length, "lesson")} for good`, ids, force, message)
    const { claims, erased_texts } = yield* eraseNamed(ids, message)
    return { forgotten: ids, claims, ...(with_texts && { erased_texts }) }
  }),
  render: ({ forgotten, claims }, style) => [
    forgotten.length === 0
      ? "No lesson comes from such a session, so nothing was erased."
      : `Erased ${counted(forgotten.length, "lesson")}${claims > 0 ? ` and ${counted(claims, "claim")}` : ""}. ${OUT_OF_REACH}`,
    style.next(command`learn list`),
  ],
})
