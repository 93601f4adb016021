import * as Schema from "effect/Schema"
import { Totals } from "../../model/mod.ts"
import { StringOrNull } from "../../platform/mod.ts"
import { State } from "../../trace/mod.ts"

export const Session = Schema.Struct({
  session_id: Schema.String,
  agent: Schema.String,
  /** The name of its repository's main checkout. */
  repository: StringOrNull,
  /** The id of the task that it has claimed, else of the one in whose worktree it runs. */
  task: StringOrNull,
  state: State,
  /** What the state rests on, in a few words. */
  reason: Schema.String,
  /** False if its process could not be identified, so that it may have been closed. */
  is_certain: Schema.Boolean,
  pid: Schema.NullOr(Schema.Int),
  idle_seconds: Schema.Int,
  /** The size of its last request to the model. */
  context_tokens: Schema.NullOr(Schema.Number),
  title: StringOrNull,
  cwd: StringOrNull,
  model: StringOrNull,
  ...Totals.fields,
})
export type Session = typeof Session.Type
