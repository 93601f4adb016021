import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { operation } from "../../contract/mod.ts"
import { FailureLessons, lessonsForFailure } from "../../loop/mod.ts"
import { Strings, unique } from "../../platform/mod.ts"
import { FailurePlace, filterErrors, filtersOf, inCorpus, placesOfFailure, SessionSummary } from "../../trace/mod.ts"
import { filters, pageRead, summariesOf } from "./shared.ts"

export const failure = operation({
  ...pageRead,
  path: "explorer failure",
  description: "give every place where one failure happened",
  input: Schema.Struct({ ...filters, signature: Schema.String }),
  output: Schema.Struct({ lines: Strings, places: Schema.Array(FailurePlace), sessions: Schema.Array(SessionSummary) }),
  errors: filterErrors,
  run: Effect.fnUntraced(function* ({ signature, ...input }) {
    const { selection, span } = yield* filtersOf(input)
    const { lines, places } = yield* placesOfFailure(signature, selection, span)
    return { lines, places, sessions: yield* summariesOf(unique(places.map(({ session_id }) => session_id))) }
  }, inCorpus(undefined)),
})

export const lessons = operation({
  ...pageRead,
  path: "explorer lessons",
  description: "give the lessons for a failure, with a replay of the histories that some sessions belong to",
  input: Schema.Struct({ signature: Schema.String, sessions: Strings }),
  output: FailureLessons,
  errors: filterErrors,
  run: ({ signature, sessions }) => inCorpus(undefined)(lessonsForFailure(signature, sessions)),
})
