import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { keysOf, Strings } from "../../platform/mod.ts"
import { findValue } from "../../store/mod.ts"
import type { TaskEvent } from "../rules/event.ts"
import { blockersOf } from "../rules/graph.ts"
import { ineligibility, type Obstacles } from "../rules/lifecycle.ts"
import { claimAt, isDeferred, isStale, type Task, taskFields } from "../rules/task.ts"
import { capabilitiesOf } from "./actors.ts"
import { surroundingsOf } from "./graph.ts"
import { loadEvents } from "./journal.ts"
import { among, claimable, selectRows } from "./listing.ts"
import { ListOrNull } from "./tasks.ts"
import { type Querying, query, TaskTransaction } from "./transaction.ts"

export const Note = Schema.Struct({
  seq: Schema.Int,
  at: Schema.String,
  actor: Schema.String,
  text: Schema.String,
  untrusted: Schema.Boolean,
})
export type Note = typeof Note.Type

/** A task as commands print it. */
export const TaskView = Schema.Struct({
  ...taskFields,
  project_id: Schema.String,
  /** The caller could claim it now. */
  ready: Schema.Boolean,
  stale: Schema.Boolean,
  blocked_by: Strings,
  notes: Schema.Array(Note),
})
export type TaskView = typeof TaskView.Type

const LATEST_NOTES = 3
const VIEW_FIELDS = keysOf(taskFields)

const blockedBy = ({ id }: Task) =>
  query(function* ({ project }) {
    const stored = findValue(ListOrNull)`select blocked_by from tasks where project_id = ${project.id} and id = ${id}`
    return (yield* stored) ?? []
  })

/** Two stores may each have noted one comment of an issue. */
const onceEach = (notes: ReadonlyArray<TaskEvent>): ReadonlyArray<TaskEvent> => {
  const seen = new Set<unknown>()
  return notes.filter(({ data: { comment } }) => comment === undefined || seen.size < seen.add(comment).size)
}

export const viewOf = Effect.fnUntraced(function* (task: Task, notes: "latest" | "all" = "latest"): Querying<TaskView> {
  const { project, by } = yield* TaskTransaction
  const blocked_by = yield* blockedBy(task)
  const noted = yield* loadEvents({
    tasks: [task.id],
    type: "noted",
    limit: notes === "all" ? undefined : LATEST_NOTES,
  })
  const isFree = task.status === "open" && blocked_by.length === 0 && !isDeferred(task, by.now)
  const capabilities = isFree && task.needs.length > 0 ? yield* capabilitiesOf(by.actor) : []
  return {
    ...Struct.pick(task, ...VIEW_FIELDS),
    project_id: project.id,
    claim: claimAt(task, by.now),
    ready: isFree && ineligibility(task, by, capabilities).length === 0,
    stale: isStale(task, by.now),
    blocked_by,
    notes: onceEach(noted).map(({ seq, at, actor, data }) => ({
      seq,
      at,
      actor,
      text: data.text ?? "",
      untrusted: data.comment !== undefined,
    })),
  }
})

export const NO_OBSTACLES: Obstacles = { blockers: [], children: [] }

export const obstaclesOf = Effect.fnUntraced(function* (task: Task) {
  const ids = yield* blockedBy(task)
  if (ids.length === 0) return NO_OBSTACLES
  const graph = yield* surroundingsOf([task.id])
  const waits = blockersOf(graph, task.id)
  const children = new Set(graph.get(task.id)?.children)
  const free = new Set((yield* selectRows({ where: [among(ids), yield* claimable] })).map(({ id }) => id))
  const obstacles = (yield* selectRows({ where: [among(ids)] })).map(({ id, status }) => {
    const owner = waits.find(({ blocker }) => blocker.id === id)?.owner
    return { id, status, through: owner === task.id ? undefined : owner, claimable: free.has(id) }
  })
  return {
    blockers: obstacles.filter(({ id }) => !children.has(id)),
    children: obstacles.filter(({ id }) => children.has(id)),
  }
})
