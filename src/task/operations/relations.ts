import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, operation, optional, required, withDefault } from "../../contract/mod.ts"
import { type Style, same, unique } from "../../platform/mod.ts"
import { Cycle, guardErrors, lookupErrors } from "../errors.ts"
import { heldByAnother, unless } from "../rules/acting.ts"
import { Line, Name } from "../rules/fields.ts"
import { LinkType } from "../rules/task.ts"
import { resolveId } from "../storage/tasks.ts"
import type { TaskView } from "../storage/views.ts"
import { briefly, headline, nextStep } from "../text/task.ts"
import { as, changesTask, changeTask, id, overridable, rearrangeTask, requestFor, short } from "./shared.ts"

const onDependency = {
  ...changesTask,
  input: Schema.Struct({ id, other: required(Name, "the task that must be closed first"), ...overridable }),
  cli: { positionals: ["id", "other"], short },
} as const

const saying =
  (relation: string) =>
  (task: TaskView, style: Style, { other, as }: typeof onDependency.input.Type) => [
    `${headline(style, task)} ${relation} ${other}`,
    style.next(nextStep(task, as)),
  ]

export const dep = operation({
  ...onDependency,
  path: "task dep",
  description: "make a task wait for another; link relates them without blocking",
  errors: [...guardErrors, Cycle],
  run: (input) =>
    rearrangeTask(requestFor("dep", input, "id", "other"), function* (task, by) {
      const after = unique([...task.after, yield* resolveId(input.other)])
      return yield* unless([heldByAnother(task, by)], by, [{ type: "attached", set: { after } }])
    }),
  render: saying("comes after"),
})

export const undep = operation({
  ...onDependency,
  path: "task undep",
  description: "stop a task waiting for another",
  errors: guardErrors,
  run: (input) =>
    changeTask(requestFor("undep", input, "id", "other"), function* (task, by) {
      const other = yield* resolveId(input.other)
      const after = task.after.filter((each) => each !== other)
      return yield* unless([heldByAnother(task, by)], by, [{ type: "detached", set: { after } }])
    }),
  render: saying("does not come after"),
})

const target = required(Line, "a task's id, a URL, memory:KEY or session:ID")

/** Anything with a scheme points outside the tracker. The rest must be a task. */
const resolveTarget = (given: string) =>
  /^[a-z][a-z0-9+.-]*:\S/i.test(given.trim()) ? Effect.succeed(given.trim()) : resolveId(given)

export const link = operation({
  ...changesTask,
  path: "task link",
  description: "relate a task to another, a URL, a memory or a session; unlike dep, it never blocks",
  input: Schema.Struct({ id, target, type: withDefault(LinkType, "related", "how they are related"), as }),
  cli: { positionals: ["id", "target"] },
  errors: [...lookupErrors, BadUsage],
  run: (input) =>
    changeTask(input, function* (task) {
      const added = { target: yield* resolveTarget(input.target), type: input.type }
      if (added.target === task.id) return yield* new BadUsage({ message: `${task.id} cannot be linked to itself` })
      return task.links.some((each) => same(each, added))
        ? []
        : [{ type: "attached", set: { links: [...task.links, added] } }]
    }),
  render: briefly("linked"),
})

export const unlink = operation({
  ...changesTask,
  path: "task unlink",
  description: "remove a task's links to a target",
  input: Schema.Struct({ id, target, type: optional(LinkType, "only the link of this type"), as }),
  cli: { positionals: ["id", "target"] },
  errors: lookupErrors,
  run: (input) =>
    changeTask(input, function* (task) {
      const gone = task.links.some((each) => each.target === input.target)
        ? input.target
        : yield* resolveTarget(input.target)
      const links = task.links.filter((each) => each.target !== gone || each.type !== (input.type ?? each.type))
      return [{ type: "detached", set: { links } }]
    }),
  render: briefly("unlinked"),
})
