import * as Struct from "effect/Struct"
import { groupBy } from "../../platform/mod.ts"
import { findAll, NumOrNull, TextOrNull } from "../../store/mod.ts"
import { historyOf, type SharedEvent, type SharedHistory } from "../merge/history.ts"
import type { TaskEvent } from "../rules/event.ts"
import { EventRow } from "./journal.ts"
import { type Query, query } from "./transaction.ts"

const SharedRow = { ...EventRow, uid: TextOrNull, clock: NumOrNull }

/** The history of each task, by id, as other stores may know it. */
export const loadHistories: Query<(id: string) => SharedHistory<TaskEvent & SharedEvent>> = query(function* ({
  project,
}) {
  const rows = yield* findAll(SharedRow)`select * from task_events where project_id = ${project.id} order by seq`
  const logs = groupBy(rows, ({ task }) => task)
  return (id) =>
    historyOf((logs.get(id) ?? []).map((event) => ({ ...event, data: Struct.omit(event.data, "imported") })))
})
