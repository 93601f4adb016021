import * as Effect from "effect/Effect"
import { stringify } from "yaml"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import {
  escapeControls,
  groupBy,
  mapInTurns,
  oneLine,
  type Redact,
  redactValue,
  stripControls,
  stripControlsDeep,
  unique,
} from "../../platform/mod.ts"
import { PlanNotFound } from "../errors.ts"
import { fieldsOfTask } from "../plan/merge.ts"
import type { TaskEvent } from "../rules/event.ts"
import { INDEFINITELY, type Task } from "../rules/task.ts"
import { allActors } from "../storage/actors.ts"
import { loadHistories } from "../storage/histories.ts"
import { loadEvents } from "../storage/journal.ts"
import { allTasks, taskUids } from "../storage/tasks.ts"
import { query } from "../storage/transaction.ts"
import { ACTOR_LINE, TASK_LINE } from "./records.ts"
import { referencesIn } from "./references.ts"

/** Keys in one order, so that equal tasks give equal bytes however they came to be. */
const sorted = (value: unknown): unknown => {
  if (Array.isArray(value)) return value.map(sorted)
  if (typeof value !== "object" || value === null) return value
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
  return Object.fromEntries(entries.map(([key, item]) => [key, sorted(item)]))
}

export const asJsonLines = Effect.fnUntraced(function* (redact: Redact) {
  const line = (head: object, rest: object) =>
    `${escapeControls(JSON.stringify(redactValue(Object.assign(head, sorted(rest)), redact)))}\n`
  const [historyOf, uids] = [yield* loadHistories, yield* taskUids]
  const actors = (yield* allActors)
    .filter(({ capabilities }) => capabilities.length > 0)
    .sort((a, b) => (a.name < b.name ? -1 : 1))
  return [
    ...(yield* mapInTurns(yield* allTasks, (task) => {
      const events = historyOf(task.id)
      const named = [...referencesIn(events)].filter((id) => uids.has(id))
      return line(
        { _type: TASK_LINE, id: task.id, title: task.title, status: task.status },
        {
          ...task,
          uid: uids.get(task.id),
          references: named.sort().map((id) => ({ id, uid: uids.get(id) })),
          events,
        },
      )
    })),
    ...actors.map(({ name, capabilities }) => line({ _type: ACTOR_LINE }, { name, capabilities })),
  ].join("")
})

const yamlOf = (value: object): string => stringify(stripControlsDeep(value), { lineWidth: 0 })

/** One plan as the store now has it, or with none named every task. */
export const asPlan = (wanted: string | undefined, doneCriteria: ReadonlyArray<string>, redact: Redact) =>
  query(function* ({ project }) {
    const all = yield* allTasks
    const plans = unique(all.flatMap(({ plan }) => plan?.name ?? []))
    if (wanted !== undefined && !plans.includes(wanted)) {
      const message = `no plan is named ${wanted}${didYouMean(nearMatches(wanted, plans))}`
      return yield* new PlanNotFound({ message, hint: command`task export --format plan` })
    }
    const name = wanted ?? (plans.length === 1 ? plans[0] : undefined) ?? (project.name || "tasks")
    const tasks = all.filter(({ plan }) => wanted === undefined || plan?.name === wanted)
    const keys = new Map(tasks.flatMap(({ id, plan }) => (plan?.name === name ? [[id, plan.key]] : [])))
    const keyOf = (id: string) => keys.get(id) ?? id
    const entries = yield* mapInTurns(tasks, (task) => {
      const { parent, after, criteria, defer_until, priority, type, ...rest } = redactValue(
        fieldsOfTask(task, doneCriteria),
        redact,
      )
      const entry = {
        key: keyOf(task.id),
        ...rest,
        priority: priority === 2 ? null : priority,
        type: type === "task" ? null : type,
        parent: parent && keyOf(parent),
        after: after.map(keyOf),
        defer: defer_until === INDEFINITELY ? "forever" : defer_until,
        criteria: criteria.map((each) => (each.verify === null ? each.text : each)),
      }
      return Object.fromEntries(
        Object.entries(entry).filter(([, value]) => value !== null && value !== "" && [value].flat().length > 0),
      )
    })
    const [first, ...others] = entries
    const items = yield* mapInTurns(others, (entry) => yamlOf({ tasks: [entry] }).slice("tasks:\n".length))
    return [yamlOf({ plan: name, tasks: first ? [first] : [] }), ...items].join("")
  })

const markdownOf = (task: Task, events: ReadonlyArray<TaskEvent>): string => {
  const facts = Object.entries({
    Status: task.status,
    Priority: String(task.priority),
    Type: task.type,
    Labels: task.labels.join(", "),
    Assignee: task.assignee,
    "Held by": task.claim?.actor,
    Parent: task.parent,
    After: task.after.join(", "),
    "Replaced by": task.superseded_by,
    Reason: task.closed_at && events.findLast(({ type }) => type === "transitioned")?.reason,
  })
  return [
    `## ${task.id}: ${oneLine(task.title)}`,
    facts.flatMap(([name, value]) => (value ? [`- ${name}: ${oneLine(value)}`] : [])).join("\n"),
    task.body.trim(),
    task.criteria.map(({ text, checked }) => `- [${checked ? "x" : " "}] ${oneLine(text)}`).join("\n"),
    ...events.flatMap(({ actor, at, data }) =>
      data.text === undefined ? [] : [`${actor}, ${at}:\n${data.text}`.replace(/^/gm, "> ")],
    ),
  ]
    .filter(Boolean)
    .join("\n\n")
}

export const asMarkdown = (redact: Redact) =>
  query(function* ({ project }) {
    const logs = groupBy(yield* loadEvents({}), ({ task }) => task)
    const sections = yield* mapInTurns(yield* allTasks, (task) =>
      markdownOf(redactValue(task, redact), redactValue(logs.get(task.id) ?? [], redact)),
    )
    return stripControls(`${[`# ${project.name || "Tasks"}`, ...sections].join("\n\n")}\n`)
  })
