// What those who came before said as they moved a task on, for whoever takes it up.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { TaskEvent } from "../rules/event.ts"
import { isClosed, type Task } from "../rules/task.ts"
import { surroundingsOf } from "./graph.ts"
import { loadEvents } from "./journal.ts"
import { byId, loadTasks, termsFor } from "./tasks.ts"
import type { Querying } from "./transaction.ts"

export const Remark = Schema.Struct({
  task: Schema.String,
  title: Schema.String,
  step: Schema.Literal("released", "submitted", "rejected", "done", "cancelled", "reopened"),
  at: Schema.String,
  actor: Schema.String,
  text: Schema.String,
})
export type Remark = typeof Remark.Type

export const handoverField = { handover: Schema.optional(Schema.Array(Remark)) }

const stepOf = ({ data }: TaskEvent): Remark["step"] | undefined => {
  const [from, to] = [data.old.status, data.new.status]
  if (to === "open") return from === "in_review" ? "rejected" : from === "in_progress" ? "released" : "reopened"
  return to === "in_review" ? "submitted" : to === "in_progress" ? undefined : to
}

/** The closed tasks that a task waited for: its children, its and its ancestors' dependencies, and their successors. */
const forerunnersOf = Effect.fnUntraced(function* (task: Task) {
  const ids = new Set((yield* termsFor("parent", [task.id])).map((row) => row.task))
  if (task.parent !== null || task.after.length > 0) {
    const graph = yield* surroundingsOf([task.id])
    const parents = new Set(Array.from(graph.values(), ({ parent }) => parent))
    const dependencies = new Set(Array.from(graph.values(), ({ after }) => after).flat())
    for (const id of [...graph.keys(), ...task.after])
      if (id !== task.id && (dependencies.has(id) || !parents.has(id))) ids.add(id)
  }
  return ids.size === 0 ? [] : (yield* loadTasks(ids)).filter(isClosed)
})

/** A task's own remarks, and those with which its forerunners were last handed in and closed, oldest first. */
export const handoverOf = Effect.fnUntraced(function* (task: Task): Querying<{ handover?: ReadonlyArray<Remark> }> {
  const tasks = byId([task, ...(yield* forerunnersOf(task))])
  // Most claims are of a task that nothing has happened to.
  if (tasks.size === 1 && task.version === 1) return {}
  const moves = yield* loadEvents({ tasks: [...tasks.keys()], type: "transitioned" })
  const lastOpened = new Map(
    moves.filter(({ data }) => data.new.status === "open").map((each) => [each.task, each.seq]),
  )
  const handover = moves.flatMap((event) => {
    const { seq, at, actor, reason: text } = event
    const step = stepOf(event)
    const isOutdated = event.task !== task.id && seq <= (lastOpened.get(event.task) ?? 0)
    if (text === null || step === undefined || isOutdated) return []
    return [{ task: event.task, title: tasks.get(event.task)?.title ?? "", step, at, actor, text }]
  })
  return handover.length > 0 ? { handover } : {}
})
