import type * as Effect from "effect/Effect"
import { actorField, optional, required, toggle, wholeNumber } from "../../contract/mod.ts"
import type { Acting } from "../rules/acting.ts"
import type { Change } from "../rules/event.ts"
import { Name, Prose } from "../rules/fields.ts"
import type { Task } from "../rules/task.ts"
import { amend, commit } from "../storage/journal.ts"
import { getTask } from "../storage/tasks.ts"
import { type InTransaction, type Query, type Request, type Step, writing } from "../storage/transaction.ts"
import { TaskView, viewOf } from "../storage/views.ts"

export const id = required(Name, "the task's id, such as shop-12")
export const as = actorField("act as this actor (default: ORLOP_ACTOR, else the harness session, else you)", Name)
export const message = optional(Prose, "the reason, which goes in the log")
const force = toggle("set the workflow's refusals aside; needs -m, and is logged")
export const limit = optional(wholeNumber(1), "the most to list (default: all with --json, else 20)")

export const overridable = { as, force, message }
export const short = { message: "m" } as const

/** A command that changes one task and shows it, and that an agent may run from its sandbox. */
export const changesTask = { effect: "writes", access: { reach: "project", sandbox: true }, output: TaskView } as const

/** The request behind some arguments, with the words that would make it again. */
export const requestFor = <Args extends Request>(
  verb: string,
  args: Args,
  ...positionals: ReadonlyArray<keyof Args & string>
) => {
  const given = new Map(Object.entries(args))
  const values = (field: string) => [given.get(field)].flat().filter((value) => value !== undefined && value !== false)
  const flags = [...given.keys()]
    .filter((field) => !positionals.some((positional) => positional === field))
    .filter((field) => field !== "message" || args.message?.trim())
    .flatMap((field) => {
      const flag = `--${field.replaceAll("_", "-")}`
      return values(field).flatMap((value) => (value === true ? [flag] : [flag, value]))
    })
  return { ...args, words: [...verb.split(" "), ...positionals.flatMap(values), ...flags].map(String) }
}

type Changes = ReadonlyArray<Change>
type Rule<E, S> = (task: Task, by: Acting) => Effect.Effect<Changes, E, InTransaction> | Generator<S, Changes, never>

const recordingWith =
  <Refusal>(record: (task: Task, changes: Changes) => Query<{ readonly task: Task }, Refusal>) =>
  <E = never, S extends Step = never>(request: Request & { readonly id: string }, rule: Rule<E, S>) =>
    writing(request, function* (by) {
      const task = yield* getTask(request.id)
      return yield* viewOf((yield* record(task, yield* rule(task, by))).task)
    })

/** Loads a task, asks a rule, and records its answer, all in one transaction. */
export const changeTask = recordingWith<never>(amend)

/** As `changeTask`, for a rule that can give a task something new to wait on. */
export const rearrangeTask = recordingWith(commit)
