import * as Schema from "effect/Schema"
import { Reported } from "../../contract/mod.ts"
import { recordOf } from "../../platform/mod.ts"
import { Repository } from "../../project/mod.ts"

const Word = Schema.String.pipe(Schema.pattern(/^\P{Cc}{1,200}$/u))

/** The portable part of one operation, and who asks for it. */
export const RelayCall = Schema.Struct({
  path: Word,
  input: recordOf(Schema.Unknown),
  actor: Schema.Struct({ name: Word, named: Schema.Boolean, source: Word }),
  session: Schema.optional(Word),
  project: Schema.optional(Schema.Struct({ ref: Word, source: Word })),
  repository: Schema.optional(Repository),
  time_zone: Schema.optional(Word),
})
export type RelayCall = typeof RelayCall.Type

export const RelayAnswer = Schema.Union(
  Schema.Struct({ status: Schema.Int, problem: Reported }),
  Schema.Struct({ output: Schema.Unknown }),
)
export type RelayAnswer = typeof RelayAnswer.Type
