// The store's share of `task land` and `task diff`.

import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { operation } from "../../contract/mod.ts"
import { groupBy, isoTime, StringOrNull, Strings, unique } from "../../platform/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { lookupErrors } from "../errors.ts"
import { as } from "../operations/shared.ts"
import type { Change } from "../rules/event.ts"
import { Line, Name } from "../rules/fields.ts"
import { branchOf, type Evidence, foldId, hasLanded, Status, type Task } from "../rules/task.ts"
import { commandsOf } from "../rules/verification.ts"
import { amend } from "../storage/journal.ts"
import { byId, getTask, idsOf, loadTasks, tasksWith, termsFor } from "../storage/tasks.ts"
import { reading, TaskTransaction, writing } from "../storage/transaction.ts"

/** What landing needs to know of a task. */
const Surveyed = Schema.Struct({
  id: Schema.String,
  title: Schema.String,
  status: Status,
  branch: Schema.String,
  workspace: StringOrNull,
  /** The tasks whose work it builds on. */
  builds_on: Strings,
  commands: Schema.Array(Schema.Struct({ index: Schema.Int, command: Schema.String })),
  has_landed: Schema.Boolean,
  /** The commit with which it last landed. */
  landed_commit: StringOrNull,
})
export type Surveyed = typeof Surveyed.Type

/** For each task, what it had to wait for: its dependencies, its ancestors' dependencies, its children or its successor. */
const prerequisitesOf = Effect.fnUntraced(function* (tasks: ReadonlyArray<Task>) {
  const children = groupBy(yield* termsFor("parent", idsOf(tasks)), ({ term }) => term)
  const lineage = byId(tasks)
  for (let level = tasks; level.length > 0; ) {
    const parents = level.flatMap(({ parent }) => (parent === null || lineage.has(parent) ? [] : [parent]))
    level = parents.length === 0 ? [] : yield* loadTasks(parents)
    for (const parent of level) lineage.set(parent.id, parent)
  }
  return (task: Task): ReadonlyArray<string> => {
    if (task.status === "cancelled") return task.superseded_by === null ? [] : [task.superseded_by]
    const line = new Set([task])
    for (const { parent } of line) line.add(lineage.get(parent ?? "") ?? task)
    const below = (children.get(task.id) ?? []).map((row) => row.task)
    return unique([...Array.from(line, ({ after }) => after).flat(), ...below])
  }
})

/** Some tasks and what they build on, looking further back through those that `isFollowed`. */
const withPrerequisites = Effect.fnUntraced(function* (
  wanted: ReadonlyArray<Task>,
  isFollowed: (task: Task) => boolean,
) {
  const found = byId(wanted)
  const links = new Map<string, ReadonlyArray<string>>()
  for (let level = wanted; level.length > 0; ) {
    const prerequisites = yield* prerequisitesOf(level)
    for (const task of level) links.set(task.id, prerequisites(task))
    const next = yield* loadTasks(level.flatMap(({ id }) => links.get(id) ?? []).filter((id) => !found.has(id)))
    for (const task of next) found.set(task.id, task)
    level = next.filter(isFollowed)
  }
  return Array.from(
    found.values(),
    (task): Surveyed => ({
      id: task.id,
      title: task.title,
      status: task.status,
      branch: branchOf(task),
      workspace: task.workspace,
      builds_on: links.get(task.id) ?? [],
      commands: commandsOf(task),
      has_landed: hasLanded(task),
      landed_commit: task.evidence.findLast(({ landed }) => landed)?.ref ?? null,
    }),
  )
})

const namedTasks = Effect.fnUntraced(function* (ids: ReadonlyArray<string>) {
  const loaded = new Map((yield* loadTasks(ids)).map((task) => [foldId(task.id), task]))
  for (const id of ids) if (!loaded.has(foldId(id))) yield* getTask(id)
  return [...loaded.values()]
})

export const survey = operation({
  path: "task land survey",
  description: "give some tasks' branches and commands, with those of the tasks that they build on",
  effect: "reads",
  access: { reach: "project", sandbox: true },
  isStep: true,
  input: Schema.Struct({
    /** With none, every task that is done and has a workspace. */
    ids: Schema.Array(Name),
    /** Look back through every task that has not landed, and not only as far as the nearest branches. */
    deep: Schema.Boolean,
  }),
  output: Schema.Struct({
    project_id: Schema.String,
    wanted: Strings,
    tasks: Schema.Array(Surveyed),
    /** The folders of all the project's workspaces. */
    workspaces: Strings,
  }),
  errors: lookupErrors,
  run: ({ ids, deep }) =>
    reading({}, function* () {
      const wanted =
        ids.length > 0
          ? yield* namedTasks(ids)
          : (yield* tasksWith("workspace")).filter(({ status }) => status === "done")
      const isFollowed = (task: Task) =>
        task.branch === null || task.status === "cancelled" || (deep && !hasLanded(task))
      return {
        project_id: (yield* TaskTransaction).project.id,
        wanted: idsOf(wanted),
        tasks: yield* withPrerequisites(wanted, isFollowed),
        workspaces: (yield* termsFor("workspace")).map(({ term }) => term),
      }
    }),
  render: () => "",
})
export type Survey = Effect.Effect.Success<ReturnType<typeof survey.serve>>

export const record = operation({
  path: "task land record",
  description: "note that some tasks have landed, and which of their worktrees are gone",
  effect: "writes",
  access: { reach: "project" },
  isStep: true,
  input: Schema.Struct({
    on: Line,
    tasks: Schema.Array(Schema.Struct({ id: Name, commit: Name, is_removed: Schema.Boolean })),
    as,
  }),
  output: Schema.Struct({}),
  errors: projectErrors,
  run: ({ on, tasks, as }) =>
    writing({ as }, function* (by) {
      const stored = byId(yield* loadTasks(idsOf(tasks)))
      for (const { id, commit, is_removed } of tasks) {
        const task = stored.get(id)
        if (!task) continue
        const isKnown = hasLanded(task) && task.evidence.some(({ ref, landed }) => landed && ref === commit)
        const proof: Evidence = { kind: "commit", ref: commit, criterion: null, landed: { on, at: isoTime(by.now) } }
        const changes: Array<Change> = []
        if (!isKnown)
          changes.push({ type: "attached", set: { evidence: [...task.evidence, proof] }, reason: `landed on ${on}` })
        if (is_removed) changes.push({ type: "detached", set: { workspace: null } })
        yield* amend(task, changes)
      }
      return {}
    }),
  render: () => "",
})
