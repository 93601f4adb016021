// The rules and decisions for a session's start and for a file. Each is the body of a read transaction.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import {
  fitOf,
  isHard,
  listed,
  type Moment,
  type Scope,
  STANDING_VIEWS,
  scopeOf,
  type Topic,
  views,
} from "../../graph/mod.ts"
import { markOf } from "./entries.ts"
import type { Omission } from "./fitting.ts"
import { type Found, isStandingTopic, rulesOmitted } from "./telling.ts"

const PER_VIEW = 8
const FILES_NAMED = 3
/** A usual entry's size. Beside hard rules, no more of the newest rules and decisions are read than a budget could hold. */
const ENTRY_TOKENS = 20

/** Every accepted hard rule that could hold in the scope, whatever path it is tied to. */
export const hardRules = (moment: Moment, scope: Scope, files?: ReadonlyArray<string>) =>
  Effect.map(listed(moment, { views: [views.coding_preferences], scope, files, only: "hard" }), ({ topics }) => topics)

/** The hard rules that are not among those told. */
export const hardRulesOmitted = (hard: ReadonlyArray<Topic>, told: ReadonlyArray<Topic>): Omission => ({
  count: without(hard, told).length,
  noun: ["other hard rule"],
  shownBy: command`graph rules --hard`,
})

const without = (topics: ReadonlyArray<Topic>, others: ReadonlyArray<Topic>): ReadonlyArray<Topic> => {
  const marks = new Set(others.map(markOf))
  return topics.filter((topic) => !marks.has(markOf(topic)))
}

/** The hard rules, each with the contradictions that a wider look-up found, then the rest of what that found. */
export const hardFirst = (hard: ReadonlyArray<Topic>, found: ReadonlyArray<Topic>): ReadonlyArray<Topic> => {
  const rivals = new Map(found.map((topic) => [markOf(topic), topic.rivals]))
  return [
    ...hard.map((rule) => ({ ...rule, rivals: rivals.get(markOf(rule)) ?? rule.rivals })),
    ...without(found, hard),
  ]
}

const holdsEverywhere = ({ claims }: Topic): boolean =>
  claims.some((claim) => isHard(claim) && scopeOf(claim).path === undefined)

/** Rules and decisions that hold wherever the session goes. Those of one path wait until that is opened. */
export const standingIn = Effect.fnUntraced(function* (
  moment: Moment,
  scope: Scope,
  hard: ReadonlyArray<Topic>,
  budget: number,
) {
  const most = Math.ceil(budget / ENTRY_TOKENS / 2)
  const common = { scope, everywhere: true }
  const rules = yield* listed(moment, { ...common, views: [views.coding_preferences], most: 2 * most + hard.length })
  const decisions = yield* listed(moment, { ...common, views: [views.decisions], most })
  const everywhere = hard.filter(holdsEverywhere)
  const unread = Math.max(0, rules.unread - without(everywhere, rules.topics).length) + decisions.unread
  const [others, rest] = [without(rules.topics, everywhere), decisions.topics]
  // A long list of rules must not crowd out every decision.
  const mixed = [
    ...others.slice(0, PER_VIEW),
    ...rest.slice(0, PER_VIEW),
    ...others.slice(PER_VIEW),
    ...rest.slice(PER_VIEW),
  ]
  return {
    topics: [...hardFirst(everywhere, rules.topics).slice(0, everywhere.length), ...mixed],
    omitting: ({ length }) => [rulesOmitted(length + unread)],
  } satisfies Found
})

export const forSession = Effect.fnUntraced(function* (moment: Moment, scope: Scope, budget: number) {
  const hard = yield* hardRules(moment, scope)
  const { topics, omitting } = yield* standingIn(moment, scope, hard, budget)
  return { topics, omitting: (rest) => [hardRulesOmitted(hard, topics), ...omitting(rest)] } satisfies Found
})

export const forFiles = Effect.fnUntraced(function* (moment: Moment, scope: Scope, files: ReadonlyArray<string>) {
  const among = [...STANDING_VIEWS, views.prior_bugs]
  const { topics } = yield* listed(moment, { views: among, scope, files })
  return {
    topics: topics.some(({ claims }) => claims.some(isHard))
      ? hardFirst(yield* hardRules(moment, scope, files), topics)
      : topics,
    omitting: (rest) => {
      const [bugs, rules] = Arr.partition(rest, isStandingTopic)
      const filesOf = (some: ReadonlyArray<Topic>) =>
        files.filter((path) => some.some(({ lead }) => !fitOf(lead, { path }).contradicts))
      const shownBy = filesOf(bugs).map(
        (path) => command`graph read --view prior_occurrences --scope ${`path:${path}`} --limit 500`,
      )
      return [
        rulesOmitted(rules.length, filesOf(rules).length > FILES_NAMED ? [] : filesOf(rules)),
        { count: bugs.length, noun: ["known failure"], shownBy: shownBy.slice(0, FILES_NAMED).join("; ") },
      ]
    },
  } satisfies Found
})
