import * as Schema from "effect/Schema"
import { Disagreement } from "../rules/task.ts"

/** How one task fared in a sync. In a dry run, a task or issue that does not exist yet is null. */
export const SyncEntry = Schema.Struct({
  id: Schema.NullOr(Schema.String),
  issue: Schema.NullOr(Schema.String),
  outcome: Schema.Literal("created", "adopted", "updated", "unchanged", "diverged", "failed"),
  pulled: Schema.Array(Schema.String),
  pushed: Schema.Array(Schema.String),
  divergence: Schema.Array(Disagreement),
  error: Schema.NullOr(Schema.String),
})
export type SyncEntry = typeof SyncEntry.Type
