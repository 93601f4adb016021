import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BadUsage, operation, wholeNumber } from "../../contract/mod.ts"
import { Claim, changesInMemory } from "../../graph/mod.ts"
import { Strings } from "../../platform/mod.ts"
import { projectErrors } from "../../project/mod.ts"
import { rowsWithIds, TaskRow } from "../../task/mod.ts"
import { pageRead } from "./shared.ts"

export const tasks = operation({
  ...pageRead,
  path: "explorer tasks",
  description: "give the titles and states of some tasks",
  input: Schema.Struct({ ids: Strings }),
  output: Schema.Struct({ tasks: Schema.Array(TaskRow) }),
  errors: projectErrors,
  run: ({ ids }) => Effect.map(rowsWithIds(ids), (tasks) => ({ tasks })),
})

const [LATEST_TIMES, EARLIER_TIMES] = [150, 150]

/** A slider has few pixels, so of a long history it gets the latest times, and an even share of the others. */
const thinned = (times: ReadonlyArray<string>): ReadonlyArray<string> => {
  const earlier = times.slice(0, -LATEST_TIMES)
  const step = Math.ceil(earlier.length / EARLIER_TIMES)
  return [...earlier.filter((_, at) => at % step === 0), ...times.slice(-LATEST_TIMES)]
}

export const memory = operation({
  ...pageRead,
  path: "explorer memory",
  description: "give the times at which memory changed, and the claims that have ended",
  input: Schema.Struct({ entities: Strings, as_of: Schema.optional(Schema.String), limit: wholeNumber(1) }),
  output: Schema.Struct({ times: Strings, ended: Schema.Array(Claim), has_more: Schema.Boolean }),
  errors: [...projectErrors, BadUsage],
  run: (input) => Effect.map(changesInMemory(input), (changes) => ({ ...changes, times: thinned(changes.times) })),
})
