// The events that a clone has and the remote lacks.
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { unique } from "../../platform/mod.ts"
import { findAll, jsonList, Num, Text } from "../../store/mod.ts"
import type { SharedEvent } from "../merge/history.ts"
import { isTaking } from "../rules/event.ts"
import { loadHistoriesOf } from "../storage/histories.ts"
import { lastSeq } from "../storage/journal.ts"
import { tasksNamed } from "../storage/tasks.ts"
import { type Query, query } from "../storage/transaction.ts"
import { referencesIn } from "../transfer/references.ts"
import { type EventRecord, portableData } from "./records.ts"

/** Which rows of a log are unsent: all after `cursor`, and those of `pending`. */
export interface Outbox {
  readonly cursor: number
  readonly pending: ReadonlyArray<number>
}

export const unsentRows = ({ cursor, pending }: Outbox) =>
  query(({ sql, project }) => {
    const where = sql`from task_events where project_id = ${project.id} and type <> 'merged'`
    return findAll({ seq: Num, task: Text })`select seq, task ${where} and seq > ${cursor}
      ${pending.length > 0 ? sql`union all select seq, task ${where} and seq in ${jsonList(sql, pending, "integer")}` : sql``}`
  })

/** In the order of this store's log. */
export const unsentEvents = Effect.fnUntraced(function* (outbox: Outbox) {
  const rows = yield* unsentRows(outbox)
  const [wanted, ids] = [new Set(rows.map(({ seq }) => seq)), unique(rows.map(({ task }) => task))]
  const historyOf = yield* loadHistoriesOf(ids)
  return ids.flatMap((id) => historyOf(id).filter(({ seq }) => wanted.has(seq))).sort((a, b) => a.seq - b.seq)
})

/** Events as records. A claim from before the project was shared is marked as this machine's. */
export const recordsOf = (events: ReadonlyArray<SharedEvent>, machine: string): Query<ReadonlyArray<EventRecord>> =>
  Effect.gen(function* () {
    const rows = yield* tasksNamed({
      ids: unique([...events.map(({ task }) => task), ...referencesIn(events)]),
      uids: [],
    })
    const named = new Map(rows.map((row) => [row.id, row]))
    return events.flatMap((event): ReadonlyArray<EventRecord> => {
      const task = named.get(event.task)
      const references = Array.from(referencesIn([event])).flatMap((id) => named.get(id) ?? [])
      const data = { ...(isTaking(event) && { machine }), ...portableData(event.data) }
      const fields = Struct.pick(event, "uid", "clock", "at", "actor", "type", "reason", "forced", "source")
      return task ? [{ kind: "event", task, references, event: { ...fields, data } }] : []
    })
  })

/** What is unsent, and the outbox that is left once the remote has it. */
export const outgoing = Effect.fnUntraced(function* (outbox: Outbox, machine: string) {
  const events = yield* unsentEvents(outbox)
  const records = events.length === 0 ? [] : yield* recordsOf(events, machine)
  return { records, emptied: { cursor: yield* lastSeq, pending: [] } satisfies Outbox }
})
