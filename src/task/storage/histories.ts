import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { groupBy } from "../../platform/mod.ts"
import { historyOf, type SharedEvent, type SharedHistory } from "../merge/history.ts"
import type { TaskEvent } from "../rules/event.ts"
import { type EventRow, eventOf } from "./journal.ts"
import { type Query, query } from "./transaction.ts"

type Row = EventRow & { readonly uid: string | null; readonly clock: number | null }

/** The history of each task, by id, as other stores may know it. */
export const loadHistories: Query<(id: string) => SharedHistory<TaskEvent & SharedEvent>> = query(({ sql, project }) =>
  Effect.map(sql<Row>`select * from task_events where project_id = ${project.id} order by seq`, (rows) => {
    const logs = groupBy(rows, ({ task }) => task)
    return (id) =>
      historyOf(
        (logs.get(id) ?? []).map((row) => {
          const event = eventOf(row)
          return { ...event, data: Struct.omit(event.data, "imported"), uid: row.uid, clock: row.clock }
        }),
      )
  }),
)
