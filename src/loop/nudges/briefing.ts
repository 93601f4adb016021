// The memory that `task claim` and `prime` carry.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { presentIn, type Scope } from "../../graph/mod.ts"
import { entryOf, within } from "./entries.ts"
import { forTask, standing } from "./lookups.ts"

const TASK_TOKENS = 400
const TASKS_LOOKED_UP = 3

export const entriesForTask = (project: string, title: string) =>
  Effect.gen(function* () {
    const moment = yield* presentIn(project)
    return within(
      (yield* forTask(moment, title)).map((topic) => entryOf(topic, moment.asOf)),
      TASK_TOKENS,
    )
  })

/** What bears on the tasks in hand, then what always holds. */
export const entriesForSession = (project: string, scope: Scope, titles: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const moment = yield* presentIn(project)
    const related = yield* Effect.forEach(titles.slice(0, TASKS_LOOKED_UP), (title) => forTask(moment, title))
    const topics = [...related.flat(), ...(yield* standing(moment, scope))]
    return Arr.dedupeWith(topics, (a, b) => a.key === b.key).map((topic) => entryOf(topic, moment.asOf))
  })
