import * as Struct from "effect/Struct"
import { groupBy } from "../../platform/mod.ts"
import { findAll, jsonList, NumOrNull, TextOrNull } from "../../store/mod.ts"
import { historyOf, type SharedEvent, type SharedHistory } from "../merge/history.ts"
import type { TaskEvent } from "../rules/event.ts"
import { EventRow } from "./journal.ts"
import { type Query, query } from "./transaction.ts"

const SharedRow = { ...EventRow, uid: TextOrNull, clock: NumOrNull }

type Histories = Query<(id: string) => SharedHistory<TaskEvent & SharedEvent>>

/** The history of these tasks, or of all, as other stores may know it. */
export const loadHistoriesOf = (ids: ReadonlyArray<string> | undefined): Histories =>
  query(function* ({ sql, project }) {
    // `seq + 0` keeps SQLite from walking the whole log in order when a few tasks are wanted.
    const rest = ids ? sql`and task in ${jsonList(sql, ids)} order by seq + 0` : sql`order by seq`
    const rows = yield* findAll(SharedRow)`select * from task_events where project_id = ${project.id} ${rest}`
    const logs = groupBy(rows, ({ task }) => task)
    return (id) =>
      historyOf((logs.get(id) ?? []).map((event) => ({ ...event, data: Struct.omit(event.data, "imported") })))
  })

export const loadHistories: Histories = loadHistoriesOf(undefined)
