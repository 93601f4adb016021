import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  command,
  marked,
  NonBlank,
  operation,
  operationWithLocalStep,
  optional,
  repeated,
  required,
  textUpTo,
  timeField,
  wholeNumber,
} from "../../contract/mod.ts"
import {
  callerZone,
  counted,
  fileErrors,
  InvalidFile,
  isoTime,
  keysOf,
  oneLine,
  readUserText,
  unique,
} from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { Cycle, guardErrors, lookupErrors, VersionConflict, WrongState } from "../errors.ts"
import { trustAsTyped } from "../local/trust.ts"
import { type Acting, heldByAnother, unless } from "../rules/acting.ts"
import { requireUnfinished, withCriteria } from "../rules/criteria.ts"
import { differences, type Patch } from "../rules/event.ts"
import {
  Line,
  LONGEST_TEXT,
  Name,
  namesIn,
  Priority,
  Prose,
  parseDeferral,
  ShellCommand,
  tidyBody,
  tidyType,
  unlessNone,
} from "../rules/fields.ts"
import { blankTask, type Task } from "../rules/task.ts"
import { definitionOfDone } from "../settings.ts"
import { commit, loadEvents } from "../storage/journal.ts"
import { allocateIds, resolveId, tasksWith } from "../storage/tasks.ts"
import { writing } from "../storage/transaction.ts"
import { viewOf } from "../storage/views.ts"
import { fieldsChangedBy } from "../text/event.ts"
import { briefly } from "../text/task.ts"
import { as, changesTask, changeTask, id, overridable, rearrangeTask, requestFor, short } from "./shared.ts"

const fields = {
  body: optional(Prose, "the details, in Markdown"),
  priority: optional(Priority, "0 is the most urgent and 4 the least; a new task has 2"),
  type: optional(Name, "what kind of work it is, such as bug or epic"),
  label: repeated(Name, "add a label"),
  criterion: repeated(Line, "add something that must be true before it is done"),
  verify: repeated(ShellCommand, "add a criterion that is met when this command exits 0"),
  after: repeated(Line, "add a task that must be closed first"),
  parent: optional(Name, "the task that it is a part of, or none"),
  assignee: optional(Name, "the only actor that may claim it, or none"),
  needs: repeated(Name, "add a capability that whoever claims it must have"),
  defer: timeField("keep it from being ready until a date, for a duration, forever, or none", Name),
  from: optional(Name, "the task during which it was discovered"),
}
type Fields = Schema.Struct.Type<typeof fields> & { readonly title?: string }

const file = marked("file", optional(NonBlank, "read the body from a file, or from stdin for -"))

/** The fields given, laid over a task. Lists are added to. */
const patchFor = Effect.fnUntraced(function* (task: Task, given: Fields, by: Acting) {
  const parent = given.parent === undefined ? task.parent : unlessNone(given.parent)
  const origin = given.from === undefined ? undefined : yield* resolveId(given.from)
  const isLinked = task.links.some(({ target, type }) => target === origin && type === "discovered-from")
  return {
    title: oneLine(given.title ?? task.title),
    body: given.body === undefined ? task.body : tidyBody(given.body),
    priority: given.priority ?? task.priority,
    type: given.type === undefined ? task.type : tidyType(given.type),
    labels: unique([...task.labels, ...namesIn(given.label)]),
    needs: unique([...task.needs, ...namesIn(given.needs)]),
    after: unique([...task.after, ...(yield* Effect.forEach(namesIn(given.after), resolveId))]),
    parent: parent === null ? null : yield* resolveId(parent),
    assignee: given.assignee === undefined ? task.assignee : unlessNone(given.assignee),
    defer_until:
      given.defer === undefined ? task.defer_until : yield* parseDeferral(given.defer, by.now, yield* callerZone),
    links: origin === undefined || isLinked ? task.links : [...task.links, { target: origin, type: "discovered-from" }],
    ...withCriteria(task, [
      ...given.criterion.map((text) => ({ text: text.trim(), verify: null })),
      ...given.verify.map((verify) => ({ text: verify, verify })),
    ]),
  } satisfies Patch
})

const MOST_BYTES_A_CHARACTER = 4

const bodyOf = Effect.fnUntraced(function* ({ body, file }: { readonly body?: string; readonly file?: string }) {
  if (file === undefined) return body
  if (body !== undefined) return yield* new BadUsage({ message: "give --body or --file, not both" })
  const text = tidyBody(yield* readUserText(file, LONGEST_TEXT * MOST_BYTES_A_CHARACTER))
  if (text.length <= LONGEST_TEXT) return text
  return yield* new InvalidFile({ message: `the body is over the limit of ${counted(LONGEST_TEXT, "character")}` })
})

const addInput = {
  title: required(Line, "what is to be done"),
  ...fields,
  key: marked("exact", optional(Name, "makes a retry safe: a second add with this key returns the first task")),
  as,
}

export const add = operationWithLocalStep({
  ...changesTask,
  path: "task add",
  description: "create a task; apply creates many from a plan",
  coreTool: ["title", "body", "priority", "label", "criterion", "after", "parent", "from"],
  input: Schema.Struct(addInput),
  cli: { positionals: ["title"] },
  errors: [...lookupErrors, ...fileErrors, BadUsage, Cycle],
  local: {
    args: Schema.Struct({ ...addInput, file }),
    run: ({ file, ...args }, send) =>
      Effect.flatMap(bodyOf({ ...args, file }), (body) => send({ ...args, body })).pipe(
        Effect.tap(({ project_id }) => trustAsTyped(project_id, args.verify, args)),
      ),
  },
  run: Effect.fnUntraced(function* (input) {
    const doneCriteria = (yield* (yield* Settings).get(definitionOfDone)).map((text) => ({ text, verify: null }))
    return yield* writing(input, function* (by) {
      const [first] = input.key === undefined ? [] : yield* tasksWith("key", [input.key])
      if (first) return yield* viewOf(first)
      const [fresh = ""] = yield* allocateIds(1)
      const blank = blankTask(fresh, isoTime(by.now))
      const patch = yield* patchFor(blank, input, by)
      const set = { ...patch, ...withCriteria(patch, doneCriteria), key: input.key ?? null }
      return yield* viewOf((yield* commit(blank, [{ type: "created", set }])).task)
    })
  }),
  render: briefly("added"),
})

const editInput = {
  id,
  title: optional(Line, "a new title"),
  ...fields,
  remove_label: repeated(Name, "take a label off"),
  remove_needs: repeated(Name, "stop asking for a capability"),
  if_version: optional(wholeNumber(1), "refuse if the task has changed since this version"),
  ...overridable,
}

const outdated = (task: Task, version: number, by: Acting) =>
  Effect.map(
    loadEvents({ tasks: [task.id] }),
    (events) =>
      new VersionConflict({
        task: task.id,
        version: task.version,
        message: `${task.id} is at version ${task.version}, not ${version}`,
        missing: version > task.version ? ["version"] : unique(events.slice(version).flatMap(fieldsChangedBy)),
        hint: command`task show ${task.id} ${by.as}`,
      }),
  )

const without = (names: ReadonlyArray<string>, removed: ReadonlyArray<string>) =>
  names.filter((name) => !removed.includes(name) && !namesIn(removed).includes(name))

export const edit = operationWithLocalStep({
  ...changesTask,
  path: "task edit",
  description: "change a task's fields; its status changes only through claim, done and the like",
  input: Schema.Struct(editInput),
  cli: { positionals: ["id"], short },
  errors: [...guardErrors, ...fileErrors, BadUsage, Cycle, VersionConflict, WrongState],
  local: {
    args: Schema.Struct({ ...editInput, file }),
    run: ({ file, ...args }, send) =>
      bodyOf({ ...args, file }).pipe(
        // What a failed command leaves in a pipe must not wipe a body.
        Effect.filterOrFail(
          (body) => file === undefined || body !== "",
          () => new InvalidFile({ message: "the new body is empty; to clear it, give --body ''" }),
        ),
        Effect.flatMap((body) => send({ ...args, body })),
        Effect.tap(({ project_id }) => trustAsTyped(project_id, args.verify, args)),
      ),
  },
  run: (input) =>
    rearrangeTask(requestFor("edit", input, "id"), function* (task, by) {
      const given = [...keysOf(fields), "title", "remove_label", "remove_needs"] as const
      if (given.flatMap((field) => input[field] ?? []).length === 0) {
        return yield* new BadUsage({ message: "name a field to change, such as --title or --priority" })
      }
      const patch = yield* patchFor(task, input, by)
      const set = differences(task, {
        ...patch,
        labels: without(patch.labels, input.remove_label),
        needs: without(patch.needs, input.remove_needs),
      })
      if (set.criteria) yield* requireUnfinished(task, by)
      const { if_version = task.version } = input
      const conflict = if_version !== task.version && (yield* outdated(task, if_version, by))
      return yield* unless([conflict, heldByAnother(task, by)], by, [{ type: "edited", set }])
    }),
  render: briefly("edited"),
})

export const note = operation({
  ...changesTask,
  path: "task note",
  description: "append a note to a task in any state; @name puts it in that actor's inbox",
  coreTool: ["id", "text"],
  input: Schema.Struct({ id, text: required(textUpTo(LONGEST_TEXT), "what the next reader should know"), as }),
  cli: { positionals: ["id", "text"] },
  errors: lookupErrors,
  run: (input) => changeTask(input, () => Effect.succeed([{ type: "noted", set: {}, text: input.text }])),
  render: briefly("noted on"),
})
