// The memory that `task claim` and `prime` carry.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { countWaiting, isHard, presentIn, type Scope } from "../../graph/mod.ts"
import { entryOf, markOf } from "./entries.ts"
import { lessonsToBrief } from "./lessons.ts"
import { isLoaded, type Loaded } from "./loaded.ts"
import { forTask } from "./lookups.ts"
import { scopeOfCaller } from "./scope.ts"
import { hardRules, hardRulesOmitted, standingIn } from "./standing.ts"
import { toldOf } from "./telling.ts"

const TASK_ROOM = { budget: 400, limit: 3, ceiling: Number.POSITIVE_INFINITY }
const TASKS_LOOKED_UP = 3

export const memoryForTask = Effect.fnUntraced(function* (project: string, title: string) {
  const scope = yield* scopeOfCaller()
  const moment = yield* presentIn(project)
  const hard = yield* hardRules(moment, scope)
  const { topics, omitting } = yield* forTask(moment, title, hard)
  const elsewhere = hardRulesOmitted(hard, topics)
  const { entries, notices } = toldOf(
    { topics, omitting: (rest) => [elsewhere, ...omitting(rest)] },
    moment.asOf,
    TASK_ROOM,
  )
  return { entries: entries.map(({ key, view, text }) => ({ key, view, text })), notices }
})

/** The hard rules; then the lessons that recur most, what bears on the tasks in hand, and what always holds. */
export const memoryForSession = Effect.fnUntraced(function* (
  project: string,
  scope: Scope,
  titles: ReadonlyArray<string>,
  budget: number,
  loaded: Loaded,
) {
  const moment = yield* presentIn(project)
  const hard = yield* hardRules(moment, scope)
  const related = yield* Effect.forEach(titles.slice(0, TASKS_LOOKED_UP), (title) => forTask(moment, title, hard))
  const standing = yield* standingIn(moment, scope, hard, budget)
  const all = [
    ...related.flatMap(({ topics }) => topics.filter(({ lead }, at) => isHard(lead) || at < TASK_ROOM.limit)),
    ...standing.topics,
  ]
  const distinct = new Map(all.map((topic) => [markOf(topic), topic])).values()
  const [topics, known] = Arr.partition(distinct, (topic) => isLoaded(loaded, topic))
  const [others, rules] = Arr.partition(topics, ({ lead }) => isHard(lead))
  const lessons = yield* lessonsToBrief(moment, loaded)
  return {
    hard: rules.map((topic) => entryOf(topic, moment.asOf)),
    others: [...lessons, ...others.map((topic) => entryOf(topic, moment.asOf))],
    waiting: yield* countWaiting(moment),
    /** What is left out when only so many of the others are shown. */
    omitting: (shown: number) => {
      const told = new Set([...known, ...rules, ...others.slice(0, Math.max(0, shown - lessons.length))].map(markOf))
      const listed = new Set([...told, ...standing.topics.map(markOf)])
      return [
        hardRulesOmitted(hard, [...rules, ...hard.filter((rule) => isLoaded(loaded, rule))]),
        ...standing.omitting(standing.topics.filter((topic) => !told.has(markOf(topic)))),
        ...related.flatMap(({ topics, omitting }) => omitting(topics.filter((topic) => !listed.has(markOf(topic))))),
      ]
    },
  }
})
export type SessionMemory = Effect.Effect.Success<ReturnType<typeof memoryForSession>>
