import { same } from "../../platform/mod.ts"
import { findAll, Text } from "../../store/mod.ts"
import { replay } from "../rules/event.ts"
import type { Task } from "../rules/task.ts"
import { loadEvents } from "./journal.ts"
import { allTasks, byId } from "./tasks.ts"
import { reading, TaskTransaction } from "./transaction.ts"

const COMPARED = [
  ...(["title", "body", "status", "priority", "type", "labels", "criteria"] as const),
  ...(["parent", "after", "assignee", "defer_until"] as const),
] satisfies ReadonlyArray<keyof Task>

/** A task is stored as it stands, and again as its events. Gives the ids of those whose two copies differ. */
export const tasksAtOddsWithLog = reading({}, function* () {
  const { project } = yield* TaskTransaction
  const [stored, logged] = [byId(yield* allTasks), replay(yield* loadEvents({}))]
  const rows = yield* findAll({ id: Text, title: Text, status: Text })`
        select id, title, status from tasks where project_id = ${project.id}`
  const listed = byId(rows)
  const agrees = (id: string) => {
    const [task, replayed, row] = [stored.get(id), logged.get(id), listed.get(id)]
    if (!task || !replayed || row?.title !== task.title || row.status !== task.status) return false
    return COMPARED.every((field) => same(task[field], replayed[field]))
  }
  return [...new Set([...stored.keys(), ...logged.keys()])].filter((id) => !agrees(id))
})
