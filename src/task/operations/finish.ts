import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  marked,
  operation,
  operationWithLocalStep,
  optional,
  repeated,
  toggle,
} from "../../contract/mod.ts"
import { ProgramMissing, Strings } from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import {
  Blocked,
  Cycle,
  guardErrors,
  OpenChildren,
  ReviewRequired,
  UncheckedCriteria,
  VerifyFailed,
  VerifyRedacted,
  VerifyRequired,
  VerifyUntrusted,
  WorkspaceMissing,
  WrongState,
} from "../errors.ts"
import { withVerification } from "../local/verify.ts"
import { type Change, eventsFor } from "../rules/event.ts"
import { Name, Prose } from "../rules/fields.ts"
import * as Lifecycle from "../rules/lifecycle.ts"
import type { Task } from "../rules/task.ts"
import { commandsOf, failureOf, matchingRuns, recordRuns, VerifyRun } from "../rules/verification.ts"
import { requireReview } from "../settings.ts"
import { withDescendants } from "../storage/graph.ts"
import { amend, append, loadEvents } from "../storage/journal.ts"
import { getTask, idsOf, loadTasks, resolveId } from "../storage/tasks.ts"
import { query, writing } from "../storage/transaction.ts"
import { NO_OBSTACLES, obstaclesOf, TaskView, viewOf } from "../storage/views.ts"
import { asFlag, briefly, few, headline, uncommittedLine } from "../text/task.ts"
import { changesTask, id, overridable, rearrangeTask, requestFor, short } from "./shared.ts"

const runs = marked("report", repeated(VerifyRun, "how each verify command went on the caller's machine"))

const finishErrors = [
  ProgramMissing,
  ...guardErrors,
  WrongState,
  Blocked,
  OpenChildren,
  UncheckedCriteria,
  VerifyRequired,
  VerifyRedacted,
  VerifyUntrusted,
  VerifyFailed,
  WorkspaceMissing,
] as const

const askToVerify = (task: Task) =>
  query(function* ({ project, by }) {
    const events = yield* loadEvents({ tasks: [task.id] })
    const commands = commandsOf(task).map((each) => {
      const added = events.find(({ data }) => data.new.criteria?.some(({ verify }) => verify === each.command))
      // A file may name anyone, and a sandboxed agent's own commands run without trust.
      return { ...each, author: added?.data.imported ? `${added.actor}, in an import` : (added?.actor ?? "") }
    })
    return yield* new VerifyRequired({
      message: `the verify commands of ${task.id}, as they now stand, must first be run on your machine`,
      missing: commands.map(({ index, command }) => `criterion ${index}: ${command}`),
      hint: command`task ${by.words}`,
      detail: { project_id: project.id, task: task.id, workspace: task.workspace, actor: by.actor, commands },
    })
  })

/**
 * Makes a transition that the task's commands must agree to. A failure is a value, not an error,
 * so that its evidence is committed before the caller is refused.
 */
const commitIfVerified = (task: Task, changes: ReadonlyArray<Change>, given: ReadonlyArray<VerifyRun>) =>
  query(function* ({ by }) {
    const skipped = commandsOf(task).map(({ index }) => `criterion ${index}: not verified`)
    const needsRuns = !by.force && changes.some(({ type }) => type === "transitioned")
    const results = needsRuns ? (matchingRuns(task, given) ?? (yield* askToVerify(task))) : []
    const failure = failureOf(task, results, by)
    const transition = changes.map((change) =>
      change.overridden ? { ...change, overridden: [...change.overridden, ...skipped] } : change,
    )
    const { task: after, unblocked } = yield* amend(task, [recordRuns(task, results), ...(failure ? [] : transition)])
    return failure ? Either.left(failure) : Either.right({ task: yield* viewOf(after), unblocked })
  })

const verifying = {
  ...changesTask,
  cli: { positionals: ["id"], short },
  unredacted: { commands: "the store tells the caller's machine exactly what to run" },
} as const

const doneArgs = {
  id,
  ...overridable,
  message: optional(Prose, "what was done, which the tasks that wait for this one show"),
}

export const done = operationWithLocalStep({
  ...verifying,
  path: "task done",
  description: "close a task once its criteria are met, running its verify commands first",
  coreTool: ["id", "message"],
  input: Schema.Struct({ ...doneArgs, runs }),
  output: Schema.Struct({ ...TaskView.fields, unblocked: Strings }),
  errors: [...finishErrors, ReviewRequired],
  local: {
    args: Schema.Struct(doneArgs),
    run: (args, send) => withVerification(args, (runs) => send({ ...args, runs })),
  },
  run: Effect.fnUntraced(function* ({ runs, ...input }) {
    const needsReview = yield* (yield* Settings).get(requireReview)
    const outcome = yield* writing(requestFor("done", input, "id"), function* (by) {
      const task = yield* getTask(input.id)
      const changes = yield* Lifecycle.complete(task, yield* obstaclesOf(task), by, needsReview)
      return yield* commitIfVerified(task, changes, runs)
    })
    const { task, unblocked } = yield* outcome
    return { ...task, unblocked }
  }),
  render: (task, style, { as, force }) => [
    `${style.green("done")} ${headline(style, task)}`,
    !force && uncommittedLine(style, task),
    task.workspace !== null && `its work stays on its branch until a person runs ${command`task land ${task.id}`}`,
    task.unblocked.length > 0 && `now ready: ${few(task.unblocked, 10)}`,
    style.next(
      task.unblocked.length > 0 ? command`task claim --next ${asFlag(as)}` : command`task ready ${asFlag(as)}`,
    ),
  ],
})

const reviewArgs = {
  id,
  to: optional(Name, "the actor who should review it (default: anyone else)"),
  reject: toggle("as the reviewer, open it again for anyone to claim; needs -m, which the next claim shows"),
  ...overridable,
}

export const review = operationWithLocalStep({
  ...verifying,
  path: "task review",
  description: "hand finished work to a reviewer, who then runs done, or sends it back with --reject",
  input: Schema.Struct({
    ...reviewArgs,
    runs,
    unticked: toggle("leave the criteria that no command judges to the reviewer"),
  }),
  errors: [...finishErrors, BadUsage],
  local: {
    args: Schema.Struct(reviewArgs),
    run: (args, send) => withVerification(args, (runs) => send({ ...args, runs, unticked: false })),
  },
  run: Effect.fnUntraced(function* ({ runs, unticked, ...input }) {
    if (input.reject && input.to !== undefined)
      return yield* new BadUsage({ message: "give --to or --reject, not both" })
    const outcome = yield* writing(requestFor("review", input, "id"), function* (by) {
      const task = yield* getTask(input.id)
      if (input.reject) {
        const rejected = yield* amend(task, yield* Lifecycle.reject(task, by))
        return Either.right({ task: yield* viewOf(rejected.task), unblocked: rejected.unblocked })
      }
      const submitted = unticked ? { ...task, criteria: [] } : task
      const changes = yield* Lifecycle.submit(submitted, yield* obstaclesOf(task), by, input.to?.trim())
      return yield* commitIfVerified(task, changes, runs)
    })
    return (yield* outcome).task
  }),
  render: (task, style, { as, reject, force }) => [
    `${reject ? `sent back for ${task.assignee ?? "anyone"} to take up:` : `waiting for ${task.review?.reviewer ?? "a reviewer"}:`} ${headline(style, task)}`,
    !reject && !force && uncommittedLine(style, task),
    style.next(command`task ready ${asFlag(as)}`),
  ],
})

/**
 * Closes a task if its commands, which a person has approved, pass and are all that it asks. If something is left for a
 * person to judge, it goes to review instead.
 */
export const finishByCommands = Effect.fnUntraced(function* (
  { id, criteria }: Pick<Task, "id" | "criteria">,
  approved: ReadonlyArray<string>,
  message: string,
  folder?: string,
) {
  const isJudged = approved.length > 0 && criteria.every(({ verify, checked }) => verify !== null || checked)
  const closes = isJudged && !(yield* (yield* Settings).get(requireReview))
  yield* withVerification(
    {},
    (runs) =>
      Effect.asVoid(closes ? done.serve({ id, message, runs }) : review.serve({ id, message, runs, unticked: true })),
    approved,
    folder,
  )
})

export const cancel = operation({
  path: "task cancel",
  description: "close a task without doing it, saying why or what replaces it; nothing is deleted",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({
    id,
    superseded_by: optional(Name, "the task that replaces it, which its dependents then wait for"),
    cascade: toggle("also cancel the unfinished tasks beneath it"),
    ...overridable,
  }),
  cli: { positionals: ["id"], short },
  output: Schema.Struct({ ...TaskView.fields, cascaded: Strings }),
  errors: [...guardErrors, BadUsage, WrongState, OpenChildren, Cycle],
  run: (input) =>
    writing(requestFor("cancel", input, "id"), function* (by) {
      const task = yield* getTask(input.id)
      const successor = input.superseded_by === undefined ? null : yield* resolveId(input.superseded_by)
      const family = input.cascade ? yield* withDescendants([task.id]) : new Set([task.id])
      if (successor !== null && family.has(successor)) {
        return yield* new BadUsage({ message: `${successor} cannot replace ${task.id}: it would be cancelled too` })
      }
      const own = yield* Lifecycle.cancel(task, input.cascade ? NO_OBSTACLES : yield* obstaclesOf(task), by, successor)
      const reason = by.reason ?? `cancelled with ${task.id}`
      const beneath = (yield* loadTasks(family)).filter((each) => each.id !== task.id)
      const cascade = yield* Effect.forEach(beneath, (child) =>
        Either.map(Lifecycle.cancel(child, NO_OBSTACLES, { ...by, reason }, null), (changes) =>
          eventsFor(child, changes, by),
        ),
      )
      yield* append([...cascade.flat(), ...eventsFor(task, own, by)])
      return { ...(yield* viewOf(yield* getTask(task.id))), cascaded: idsOf(beneath) }
    }),
  render: (task, style, { as }) => [
    `cancelled ${headline(style, task)}`,
    task.cascaded.length > 0 && `and beneath it: ${few(task.cascaded, 10)}`,
    style.next(command`task ready ${asFlag(as)}`),
  ],
})

export const reopen = operation({
  ...changesTask,
  path: "task reopen",
  description: "open a done or cancelled task again, clearing its ticks",
  input: Schema.Struct({ id, as: overridable.as, message: overridable.message }),
  cli: { positionals: ["id"], short },
  errors: [...guardErrors, WrongState, Cycle],
  run: (input) => rearrangeTask(requestFor("reopen", input, "id"), Lifecycle.reopen),
  render: briefly("reopened"),
})
