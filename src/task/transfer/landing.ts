import type { NewEvent } from "../event.ts"
import type { Task } from "../task.ts"

/** Where one record of an import goes. */
export interface Landing {
  readonly id: string
  /** The task that it became in an earlier import, and that task's events. */
  readonly known: Task | undefined
  readonly history: ReadonlyArray<NewEvent>
  /** The id here of a task that the source names. */
  readonly resolve: (sourceId: string) => string | undefined
  readonly warn: (line: string) => void
}

export interface Arrival {
  readonly id: string
  readonly known: Task | undefined
  /** An event that was exported keeps its number, which orders it among the others. */
  readonly events: ReadonlyArray<NewEvent & { readonly seq?: number }>
  readonly isSkipped?: boolean
}
