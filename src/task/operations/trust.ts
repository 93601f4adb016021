import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import {
  BadUsage,
  CallerIsAgent,
  command,
  operation,
  optional,
  personOnly,
  repeated,
  toggle,
} from "../../contract/mod.ts"
import { StringOrNull, unique, visible } from "../../platform/mod.ts"
import { CriterionNotFound, lookupErrors, TaskNotFound } from "../errors.ts"
import { grantTrust, isTrusted } from "../local/trust.ts"
import { criterionAt } from "../rules/criteria.ts"
import { Index, Name } from "../rules/fields.ts"
import { commandsOf } from "../rules/verification.ts"
import { actingFor } from "../storage/transaction.ts"
import { asFlag } from "../text/task.ts"
import { criteriaList } from "./criteria.ts"
import { exactCommand } from "./exact-commands.ts"
import { list } from "./lists.ts"
import { show } from "./observe.ts"
import { as } from "./shared.ts"

const ofTask = Effect.fnUntraced(function* (id: string, index: ReadonlyArray<number>) {
  const task = yield* show.serve({ id })
  const chosen = yield* Either.all(index.map((each) => criterionAt(task, each)))
  return {
    id: task.id,
    project_id: task.project_id,
    commands: commandsOf(chosen.length > 0 ? { criteria: chosen } : task),
  }
})

/** The commands of a plan's tasks, else of every task that is unfinished. */
const ofMany = Effect.fnUntraced(function* (plan: string | undefined) {
  const { tasks } = yield* list.call(plan === undefined ? { status: ["open", "in_progress", "in_review"] } : { plan })
  const [first] = tasks
  if (!first) {
    const message = plan === undefined ? "no task is unfinished" : `no task belongs to a plan named ${plan}`
    return yield* new TaskNotFound({ near: [], message, hint: command`task list` })
  }
  const commands = yield* Effect.forEach(tasks, ({ id }) =>
    Effect.map(criteriaList.call({ id }), (task) => commandsOf(task).map((each) => ({ task: id, ...each }))),
  )
  return { id: null, project_id: (yield* show.serve({ id: first.id })).project_id, commands: commands.flat() }
})

export const criteriaTrust = operation({
  path: "task criteria trust",
  description: "show the verify commands of a task or a plan, and with --write let anyone run them on this machine",
  effect: "writes",
  access: { reach: "project" },
  localOnly: true,
  unredacted: { command: "a person must read all that they trust; an agent is shown it redacted" },
  input: Schema.Struct({
    id: optional(Name, "the task's id; leave it out with --plan or --all"),
    index: repeated(Index, "the criteria's numbers (default: all that have a command)"),
    plan: optional(Name, "every task of the plan with this name"),
    all: toggle("every unfinished task, as after an import"),
    write: personOnly(toggle("trust them")),
    as,
  }),
  cli: { positionals: ["id", "index"] },
  output: Schema.Struct({
    id: StringOrNull,
    project_id: Schema.String,
    commands: Schema.Array(
      Schema.Struct({
        task: Schema.optional(Schema.String),
        index: Schema.Int,
        command: Schema.String,
        trusted: Schema.Boolean,
      }),
    ),
    /** False in an agent's session. */
    may_trust: Schema.Boolean,
  }),
  errors: [...lookupErrors, CriterionNotFound, BadUsage],
  run: Effect.fnUntraced(function* ({ id, index, plan, all, write, as }) {
    if ([id !== undefined, plan !== undefined, all].filter(Boolean).length !== 1)
      return yield* new BadUsage({ message: "give one of a task's id, --plan and --all" })
    const found = id === undefined ? yield* ofMany(plan) : yield* ofTask(id, index)
    const isAgent = yield* CallerIsAgent
    const { actor } = yield* actingFor({ as })
    const exact = yield* Effect.forEach(found.commands, (each) =>
      Effect.map(exactCommand(String("task" in each ? each.task : found.id), each), (text) => ({ each, text })),
    )
    const trusted = new Set<string>()
    for (const text of unique(exact.map(({ text }) => text))) {
      const trust = { project: found.project_id, command: text }
      if (write) yield* grantTrust({ ...trust, actor: null })
      if (yield* isTrusted({ ...trust, actor })) trusted.add(text)
    }
    const commands = exact.map(({ each, text }) => ({
      ...each,
      command: isAgent ? each.command : text,
      trusted: trusted.has(text),
    }))
    return { ...found, commands, may_trust: !isAgent }
  }),
  render: ({ id, commands, may_trust }, style, { plan, as }) => {
    if (commands.length === 0) return `there is no verify command to trust${id === null ? "" : ` on ${id}`}`
    const untrusted = commands.filter(({ trusted }) => !trusted).map(({ index }) => index)
    const listing = commands.flatMap(({ task, index, command, trusted }) => [
      `${task === undefined ? "" : `${style.cyan(task)} `}criterion ${index}, ${trusted ? style.green("trusted") : style.yellow("not trusted")}:`,
      ...command.split("\n").map((line) => `    ${visible(line)}`),
    ])
    if (untrusted.length === 0)
      return [
        ...listing,
        style.next(id === null ? command`task ready ${asFlag(as)}` : command`task done ${id} ${asFlag(as)}`),
      ]
    if (!may_trust)
      return [...listing, "Only a person can trust a command. Ask them to read these, in their own terminal."]
    const chosen = id !== null ? [id, ...untrusted] : plan === undefined ? ["--all"] : ["--plan", plan]
    return [
      ...listing,
      "A trusted command runs for every agent, with your permissions and no sandbox. Read it first.",
      style.next(command`task criteria trust ${chosen} --write`),
    ]
  },
})
