import type { SharedHistory } from "../merge/history.ts"
import type { NewEvent } from "../rules/event.ts"
import type { Task } from "../rules/task.ts"
import type { FieldConflict } from "./report.ts"

/** Where one record of an import goes. */
export interface Destination {
  readonly id: string
  /** The task that it is a copy of, and that task's history. */
  readonly known: Task | undefined
  readonly history: SharedHistory
  /** The id here of a task that the source names by its id. */
  readonly resolve: (sourceId: string) => string | undefined
  readonly idOfUid: (uid: string) => string | undefined
  readonly warn: (line: string) => void
}

export interface Arrival {
  readonly id: string
  readonly known: Task | undefined
  /** An event that was exported keeps its number, which orders it among the others. */
  readonly events: ReadonlyArray<NewEvent & { readonly seq?: number; readonly uid?: string; readonly clock?: number }>
  readonly conflicts?: ReadonlyArray<FieldConflict>
}
