import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import {
  actorField,
  BadUsage,
  command,
  isStale,
  notReadField,
  operation,
  operationWithLocalStep,
  optional,
  refreshField,
  repeated,
  required,
  wholeNumber,
} from "../../contract/mod.ts"
import { costInWords, sumOfTotals, tokensText } from "../../model/mod.ts"
import { columns, counted, localTime, oneLine, Strings, section } from "../../platform/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { isOnServer } from "../../store/mod.ts"
import { lookupErrors } from "../errors.ts"
import { joined, refreshed, TaskCost, TaskTranscripts } from "../needs.ts"
import { TaskEvent } from "../rules/event.ts"
import { Name, namesIn } from "../rules/fields.ts"
import { branchOf } from "../rules/task.ts"
import { ActorProfile, acknowledge, allActors, InboxItem, saveCapabilities, unreadItems } from "../storage/actors.ts"
import { costsElsewhere } from "../storage/costs.ts"
import { handoverField, handoverOf } from "../storage/handover.ts"
import { loadEvents } from "../storage/journal.ts"
import { Row, selectRows, withTerm } from "../storage/listing.ts"
import { getTask, idsOf, resolveId } from "../storage/tasks.ts"
import { reading, writing } from "../storage/transaction.ts"
import { TaskView, viewOf } from "../storage/views.ts"
import { describeEvent } from "../text/event.ts"
import { asFlag, detailLines, few, nextStep, ROWS_SHOWN, rowLines } from "../text/task.ts"
import { sessionList } from "./sessions.ts"
import { as, id, limit } from "./shared.ts"

const Showing = Schema.Struct({ id, as: actorField("the actor whose eligibility decides whether it is ready", Name) })

const stintsOn = (id: string) => Effect.map(sessionList.call({ id, refresh: false }), ({ stints }) => stints)

const costHere = (id: string) =>
  Effect.flatMap(stintsOn(id), (stints) =>
    stints.length > 0 ? joined(TaskTranscripts, ({ costOf }) => costOf(stints), null) : Effect.succeed(null),
  )

const costOf = Effect.fnUntraced(function* (id: string) {
  const here = yield* costHere(id)
  const others = (yield* isOnServer) ? [] : yield* reading({}, () => costsElsewhere(id))
  if (others.length === 0) return here
  const totals = sumOfTotals([...(here ? [here] : []), ...others.map(({ body }) => body)])
  return { sessions: here?.sessions ?? [], machines: others.map(({ name }) => name), ...totals }
})

const spendingText = (cost: TaskCost): string => {
  const tokens = tokensText(cost)
  const places = [
    ...(cost.sessions.length > 0 ? [`in ${counted(cost.sessions.length, "session")}`] : []),
    ...(cost.machines ? [`on ${cost.machines.join(", ")}`] : []),
  ]
  const spent = tokens === "unknown" ? `${costInWords(cost)},` : `${costInWords(cost)} for ${tokens} tokens`
  return `${spent} ${places.join(" here and ")}`
}

export const show = operationWithLocalStep({
  path: "task show",
  description: "show everything about one task; log shows how it got that way",
  effect: "reads",
  access: { reach: "project", sandbox: "whole", explorer: true },
  coreTool: ["id"],
  input: Showing,
  local: {
    args: Schema.Struct({ ...Showing.fields, ...refreshField }),
    run: Effect.fnUntraced(function* ({ refresh, ...input }, send) {
      const task = yield* send(input)
      if (task.started_at === null && (yield* stintsOn(task.id)).length === 0) return task
      // The cost is an aside here: it neither holds the answer up nor makes it partial.
      const notRead = yield* refreshed(refresh, "quickly")
      const cost = yield* costOf(task.id)
      return { ...task, ...(cost && { cost }), ...notRead }
    }),
  },
  cli: { positionals: ["id"], negatable: ["refresh"] },
  output: Schema.Struct({
    ...TaskView.fields,
    ...handoverField,
    children: Schema.Array(Row),
    dependents: Schema.Array(Row),
    cost: Schema.optional(TaskCost),
    ...notReadField,
  }),
  errors: [...lookupErrors, BadUsage],
  run: (input) =>
    reading(input, function* () {
      const task = yield* getTask(input.id)
      return {
        ...(yield* viewOf(task, "all")),
        ...(yield* handoverOf(task)),
        children: yield* selectRows({ where: [withTerm("parent", task.id)], order: "age" }),
        dependents: yield* selectRows({ where: [withTerm("after", task.id)], order: "age" }),
      }
    }),
  render: (task, style, { as }) => [
    ...detailLines(style, task, [
      ["before", task.dependents.length > 0 && few(idsOf(task.dependents), 12)],
      ["cost", task.cost && `${spendingText(task.cost)}${isStale(task) ? ", at least" : ""}`],
      ["created", localTime(task.created_at)],
      ["closed", task.closed_at && localTime(task.closed_at)],
    ]),
    ...section(
      style,
      `Children (${task.children.length})`,
      rowLines(style, task.children.slice(0, ROWS_SHOWN), { status: true, indent: 2 }),
    ),
    "",
    style.next(nextStep(task, as)),
  ],
})

export const cost = operation({
  path: "task cost",
  description: "show what agents spent while they held a task, here and in clones that share it",
  effect: "reads",
  access: { reach: "transcripts", sandbox: true, explorer: true },
  input: Schema.Struct({ id, ...refreshField }),
  cli: { positionals: ["id"], negatable: ["refresh"] },
  output: Schema.Struct({ cost: Schema.NullOr(TaskCost), ...notReadField }),
  errors: [...lookupErrors, BadUsage],
  run: ({ id, refresh }) => Effect.zipWith(refreshed(refresh), costOf(id), (notRead, cost) => ({ cost, ...notRead })),
  isPartial: isStale,
  render: ({ cost }, style, { id }) => [
    cost ? spendingText(cost) : "no transcript shows an agent at work while it held this task",
    style.next(command`task session list ${id}`),
  ],
})

export const branch = operation({
  path: "task branch",
  description: "print a task's git branch name, which its first claim fixes",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ id }),
  cli: { positionals: ["id"] },
  output: Schema.Struct({ branch: Schema.String }),
  errors: lookupErrors,
  run: (input) => reading({}, () => Effect.map(getTask(input.id), (task) => ({ branch: branchOf(task) }))),
  render: ({ branch }) => branch,
})

export const log = operation({
  path: "task log",
  description: "list who changed what and why, in order, for one task or the whole project",
  effect: "reads",
  access: { reach: "project", sandbox: true, explorer: true },
  input: Schema.Struct({
    id: optional(Name, "only this task's events"),
    since: optional(wholeNumber(0), "only events after this sequence number"),
    limit: optional(
      wholeNumber(1),
      "keep the latest so many, or with --since the earliest (default: all with --json, else 40)",
    ),
  }),
  cli: { positionals: ["id"], textDefaults: { limit: 40 } },
  output: Schema.Struct({ events: Schema.Array(TaskEvent) }),
  errors: lookupErrors,
  run: ({ id, since, limit }) =>
    reading({}, function* () {
      const tasks = id === undefined ? undefined : [yield* resolveId(id)]
      return { events: yield* loadEvents({ tasks, since, limit }) }
    }),
  render: ({ events }, style, { limit }) =>
    events.length === 0
      ? "no events"
      : [
          ...columns(
            style,
            events.map((event) => [
              String(event.seq),
              style.dim(localTime(event.at)),
              event.actor,
              style.cyan(event.task),
              event.type,
              describeEvent(event),
            ]),
            { right: [0] },
          ),
          events.length === limit && style.dim(`stopped at ${limit}; raise --limit to see more`),
        ],
})

export const inbox = operation({
  path: "task inbox",
  description: "list your mentions, assignments, reviews, lost claims and divergences",
  effect: "writes",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({
    as,
    ack: optional(wholeNumber(0), "first mark everything up to this sequence number as read"),
    limit,
  }),
  cli: { textDefaults: { limit: ROWS_SHOWN } },
  output: Schema.Struct({ actor: Schema.String, items: Schema.Array(InboxItem), total: Schema.Int }),
  errors: projectErrors,
  run: ({ ack, limit, ...request }) => {
    const read = (actor: string) =>
      Effect.map(unreadItems, (items) => ({ actor, items: items.slice(0, limit), total: items.length }))
    return ack === undefined
      ? reading(request, ({ actor }) => read(actor))
      : writing(request, ({ actor }) => Effect.zipRight(acknowledge(ack), read(actor)))
  },
  render: ({ actor, items, total }, style, { as }) =>
    total === 0
      ? `nothing new for ${actor}`
      : [
          ...columns(
            style,
            items.map(({ seq, kind, task, from, text, title }) => [
              String(seq),
              kind,
              style.cyan(task),
              `from ${from}`,
              oneLine(text ?? title),
            ]),
            { right: [0] },
          ),
          total > items.length && style.dim(`and ${total - items.length} more`),
          style.next(command`task inbox --ack ${items.at(-1)?.seq} ${asFlag(as)}`),
        ],
})

export const actors = operation({
  path: "task actors",
  description: "list who has worked here, with their capabilities, claims and last activity",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  input: Schema.Struct({ limit }),
  cli: { textDefaults: { limit: ROWS_SHOWN } },
  output: Schema.Struct({ actors: Schema.Array(ActorProfile), total: Schema.Int }),
  errors: projectErrors,
  run: ({ limit }) =>
    reading({}, () => Effect.map(allActors, (all) => ({ actors: all.slice(0, limit), total: all.length }))),
  render: ({ actors, total }, style) =>
    total === 0
      ? "no actors yet"
      : [
          ...columns(
            style,
            actors.map(({ name, capabilities, claims, last_active_at }) => [
              name,
              capabilities.join(", "),
              few(claims),
              last_active_at ? localTime(last_active_at) : "never",
            ]),
            { header: ["actor", "can", "holds", "last active"] },
          ),
          total > actors.length && style.dim(`and ${total - actors.length} more; raise --limit to see them`),
        ],
})

export const actorsSet = operation({
  path: "task actors set",
  description: "say what an actor can do, replacing the earlier list; a task's needs are matched against it",
  effect: "writes",
  access: { reach: "project" },
  grants: true,
  input: Schema.Struct({
    name: required(Name, "the actor"),
    can: repeated(Name, "a capability; give none to clear the list"),
  }),
  cli: { positionals: ["name"] },
  output: Schema.Struct({ name: Schema.String, capabilities: Strings }),
  errors: projectErrors,
  run: (input) => {
    const [name, capabilities] = [input.name.trim(), namesIn(input.can)]
    return writing({}, () => Effect.as(saveCapabilities(name, capabilities), { name, capabilities }))
  },
  render: ({ name, capabilities }, style) => [
    capabilities.length > 0 ? `${name} can ${capabilities.join(", ")}` : `${name} has no capabilities`,
    style.next(command`task ready --as ${name}`),
  ],
})
