import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  Feedback,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  type Problem,
  Refused,
  required,
} from "../../../contract/mod.ts"
import {
  commitErrors,
  Inbox,
  InboxItemNotFound,
  InboxItemSettled,
  LinkNotApplied,
  NothingToApply,
  PlanNotFound,
} from "../../../graph/mod.ts"
import { counted, loadRedact, Machine, makeStyle, Strings, type Style } from "../../../platform/mod.ts"
import { Caller, Projects, projectErrors } from "../../../project/mod.ts"
import { inProject } from "../../other-projects.ts"
import { lessonOf } from "../items.ts"
import { LESSON, Lesson } from "../lesson.ts"
import { reopened } from "../proposing.ts"
import { lessonLines, lessonRows } from "../text.ts"
import { allField, learnList, noLesson } from "./list.ts"
import { LessonNotFound, lessonNamed, lessonsNamed, notFound } from "./shared.ts"

export class NoTerminal extends Refused("no_terminal") {}

const errors = [
  ...projectErrors,
  ...commitErrors,
  LessonNotFound,
  InboxItemNotFound,
  InboxItemSettled,
  NothingToApply,
  PlanNotFound,
  LinkNotApplied,
  BadUsage,
] as const

const Settled = Schema.Struct({ lessons: Schema.Array(Lesson) })
type Settled = typeof Settled.Type

const ids = required(Schema.Array(NonBlank).pipe(Schema.minItems(1)), "the lessons")

/** `learn --all` shows lessons of many projects, so an id is looked for in the others too, unless one was named. */
const inTheirProjects = Effect.fnUntraced(function* <E extends Problem>(
  typed: ReadonlyArray<string>,
  send: (ids: ReadonlyArray<string>) => Effect.Effect<Settled, E>,
) {
  const own = (yield* learnList.call({ status: "any" })).lessons
  const looksFurther = typed.some((id) => !lessonNamed(own, id)) && (yield* Caller).project?.source !== "--project"
  const known = looksFurther ? (yield* learnList.call({ status: "any", all: true })).lessons : own
  const lessons = yield* lessonsNamed(known, typed)
  const parts = yield* Effect.forEach(
    Object.entries(Arr.groupBy(lessons, ({ project }) => project)),
    ([project, some]) => inProject(project)(send([...new Set(some.map(({ id }) => id))])),
  )
  return { lessons: parts.flatMap((part) => part.lessons) }
})

/** All of them or none. Saying the same again changes nothing. */
const settleEach = Effect.fnUntraced(function* <E, R>(
  wanted: ReadonlyArray<string>,
  outcome: Inbox.Status,
  settle: (project: string, id: string, by: string) => Effect.Effect<Inbox.Item, E, R>,
) {
  const by = (yield* Caller).actor.name
  const lessons = yield* (yield* Projects).write((project) =>
    Effect.forEach(wanted, (id) =>
      Effect.gen(function* () {
        const item = yield* Inbox.get(project.id, id)
        if (item.kind !== LESSON) return yield* notFound(id, [])
        // What a person says of a withdrawn lesson counts all the same.
        if (lessonOf(item, project.name).status === "withdrawn") yield* Inbox.save(project.id, reopened(item))
        return lessonOf(item.status === outcome ? item : yield* settle(project.id, item.id, by), project.name)
      }),
    ),
  )
  return { lessons }
})

const told =
  (done: string, next: string) =>
  ({ lessons }: Settled, style: Style) => [
    `${counted(lessons.length, "lesson")} ${done}`,
    ...lessonRows(lessons, style),
    style.next(next),
  ]

export const learnAccept = operationWithLocalStep({
  path: "learn accept",
  description: "commit lessons to memory, so that hooks tell them to agents",
  effect: "writes",
  access: { reach: "project" },
  grants: true,
  input: Schema.Struct({ ids }),
  cli: { positionals: ["ids"] },
  output: Settled,
  errors,
  local: { args: Schema.Struct({ ids }), run: (args, send) => inTheirProjects(args.ids, (ids) => send({ ids })) },
  run: (input) => settleEach(input.ids, "applied", Inbox.accept),
  render: told("accepted:", command`learn stats`),
})

const Rejection = Schema.Struct({ ids, reason: optional(NonBlank, "why") })

export const learnReject = operationWithLocalStep({
  path: "learn reject",
  description: "turn lessons down for good; finding one again does not bring it back",
  effect: "writes",
  access: { reach: "project" },
  input: Rejection,
  cli: { positionals: ["ids"], short: { reason: "m" } },
  output: Settled,
  errors,
  local: { args: Rejection, run: (args, send) => inTheirProjects(args.ids, (ids) => send({ ...args, ids })) },
  run: Effect.fnUntraced(function* (input) {
    const reason = input.reason && (yield* loadRedact)(input.reason)
    return yield* settleEach(input.ids, "rejected", (project, id, by) =>
      Inbox.settle(project, id, "rejected", { by, reason }),
    )
  }),
  render: told("rejected for good:", command`learn list`),
})

const PLAIN = makeStyle({ width: 100, colour: false })

export const learnReview = operation({
  path: "learn review",
  description: "step through the waiting lessons on a terminal, accepting or rejecting each",
  effect: "writes",
  localOnly: true,
  grants: true,
  input: Schema.Struct({ all: allField }),
  output: Schema.Struct({
    accepted: Strings,
    rejected: Strings,
    waiting: Schema.Number,
  }),
  errors: [...errors, NoTerminal],
  run: Effect.fnUntraced(function* ({ all }) {
    const { lessons } = yield* learnList.call({ all })
    if (lessons.length > 0 && !(yield* Machine).interactive) {
      return yield* new NoTerminal({
        message:
          "review asks about each lesson, and there is no terminal to ask on; list them, then accept or reject by id",
        hint: command`learn list ${all ? "--all" : undefined}`,
      })
    }
    const { note, choose } = yield* Feedback
    const [accepted, rejected]: [Array<string>, Array<string>] = [[], []]
    for (const [at, lesson] of lessons.entries()) {
      yield* note(["", ...lessonLines(lesson, PLAIN, all)].join("\n"))
      const choice = yield* choose(`${at + 1} of ${lessons.length}`, ["accept", "reject", "skip", "quit"])
      if (choice === undefined || choice === "quit") break
      if (choice === "skip") continue
      const [settle, done] = choice === "accept" ? [learnAccept, accepted] : [learnReject, rejected]
      yield* inProject(lesson.project)(settle.serve({ ids: [lesson.id] }))
      done.push(lesson.id)
    }
    return { accepted, rejected, waiting: lessons.length - accepted.length - rejected.length }
  }),
  render: ({ accepted, rejected, waiting }, style, { all }) => [
    accepted.length + rejected.length + waiting === 0
      ? noLesson("waiting", all)
      : `${accepted.length} accepted, ${rejected.length} rejected, ${waiting} still waiting.`,
    style.next(accepted.length > 0 ? command`learn stats` : command`learn`),
  ],
})
