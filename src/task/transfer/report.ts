import * as Schema from "effect/Schema"
import { oneLine, Strings, truncate } from "../../platform/mod.ts"

const Text = Schema.String

export const FieldConflict = Schema.Struct({ task: Text, field: Text, kept: Text, lost: Text })
export type FieldConflict = typeof FieldConflict.Type

const quoted = (value: string): string => JSON.stringify(truncate(oneLine(value), 80))

export const describeConflict = ({ task, field, kept, lost }: FieldConflict): string =>
  `${task}: both sides changed the ${field}; kept ${quoted(kept)}, and ${quoted(lost)} stays in the log`

export const SourceFormat = Schema.Literal("beads", "backlog", "task-master", "orlop")

export const ImportReport = Schema.Struct({
  format: SourceFormat,
  created: Schema.Int,
  updated: Schema.Int,
  unchanged: Schema.Int,
  skipped: Schema.Int,
  /** How many of the source's memories were new. */
  memories: Schema.Int,
  /** Where both sides set one field. Each is among the warnings too. */
  conflicts: Schema.Array(FieldConflict),
  left_behind: Strings,
  /** How many files could not be read. The warnings begin with them. */
  unreadable: Schema.Int,
  warnings: Strings,
  dry_run: Schema.Boolean,
})
export type ImportReport = typeof ImportReport.Type
