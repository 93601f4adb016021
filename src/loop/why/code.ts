// What git knows of the lines that were asked about. The local step makes it, and the transcripts are matched to it.
import * as Schema from "effect/Schema"
import { StringOrNull } from "../../platform/mod.ts"
import { Repository } from "../../project/mod.ts"

/** Times are epoch milliseconds. */
export const Commit = Schema.Struct({
  hash: Schema.String,
  subject: Schema.String,
  body: Schema.String,
  author: Schema.String,
  /** A rebase keeps this time, and changes the next. */
  authored: Schema.Number,
  committed: Schema.Number,
})
export type Commit = typeof Commit.Type

/** Neighbouring lines that one commit brought, counted from 1. */
const Hunk = Schema.Struct({
  from: Schema.Number,
  to: Schema.Number,
  /** Null if they are not committed yet. */
  commit: StringOrNull,
  /** When the file was last changed before that. */
  since: Schema.Number,
})

/** Lines whose spacing alone was changed later, at some time from `since` to `until`. */
const Respacing = Schema.Struct({ from: Schema.Number, to: Schema.Number, since: Schema.Number, until: Schema.Number })

export const CodeFile = Schema.Struct({
  /** Its path from the top of the repository, then those that it had before. */
  paths: Schema.Array(Schema.String),
  lines: Schema.Array(Schema.String),
  /** The lines that were asked about. The others help to tell one place from another. */
  hunks: Schema.Array(Hunk),
  respacings: Schema.Array(Respacing),
}).pipe(
  Schema.filter(
    ({ lines, hunks }) =>
      hunks.every(({ from, to }, at) => from > (hunks[at - 1]?.to ?? 0) && to >= from - 1 && to <= lines.length) ||
      "hunks must be in order, and within the file",
  ),
)
export type CodeFile = typeof CodeFile.Type

export const Code = Schema.Struct({
  /** For a `path`, git was not asked, so there are no lines. */
  kind: Schema.Literal("file", "lines", "commit", "path"),
  repository: Schema.NullOr(Repository),
  /** The tops of the repository's worktrees. */
  checkouts: Schema.Array(Schema.String),
  files: Schema.Array(CodeFile),
  commits: Schema.Array(Commit),
})
export type Code = typeof Code.Type
