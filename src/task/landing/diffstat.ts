import * as Schema from "effect/Schema"
import { counted, grouped } from "../../platform/mod.ts"

export const ChangedFile = Schema.Struct({
  path: Schema.String,
  status: Schema.Literal("added", "modified", "deleted", "renamed"),
  /** Its path before it was renamed. */
  from: Schema.optional(Schema.String),
  /** Lines; null for a binary file. */
  insertions: Schema.NullOr(Schema.Int),
  deletions: Schema.NullOr(Schema.Int),
})
export type ChangedFile = typeof ChangedFile.Type

export const Diffstat = Schema.Struct({ files: Schema.Int, insertions: Schema.Int, deletions: Schema.Int })
export type Diffstat = typeof Diffstat.Type

export const diffstatText = ({ files, insertions, deletions }: Diffstat): string =>
  files === 0 ? "no change" : `${counted(files, "file")}, +${grouped(insertions)} -${grouped(deletions)}`
