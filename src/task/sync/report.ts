import * as Schema from "effect/Schema"
import { StringOrNull, Strings } from "../../platform/mod.ts"
import { Disagreement } from "../rules/task.ts"

/** How one task fared in a sync. In a dry run, a task or issue that does not exist yet is null. */
export const SyncEntry = Schema.Struct({
  id: StringOrNull,
  issue: StringOrNull,
  outcome: Schema.Literal("created", "adopted", "updated", "unchanged", "diverged", "failed"),
  pulled: Strings,
  pushed: Strings,
  divergence: Schema.Array(Disagreement),
  error: StringOrNull,
})
export type SyncEntry = typeof SyncEntry.Type
