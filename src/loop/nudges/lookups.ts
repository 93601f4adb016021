// What memory holds for each moment of an agent's work. Each is the body of a read transaction.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import {
  bugsWithSignature,
  type Claim,
  factOf,
  findClaims,
  fitOf,
  isWaiting,
  type Moment,
  recall,
  type Scope,
  type Topic,
  topicsForPath,
  views,
} from "../../graph/mod.ts"
import { DAY_MS, isoTime, isTopical, stem, unique, wordsOf } from "../../platform/mod.ts"
import { agreementOf } from "../error-numbers.ts"
import { isLearned } from "../lessons/items.ts"
import { signaturesFor } from "../lessons/matching.ts"
import type { Failure } from "./failure.ts"
import { type Omission, quoted } from "./fitting.ts"
import { isOfLearnedFailure, lessonAmong, signatureOf, withoutLesson } from "./lessons.ts"
import { hardFirst, hardRules } from "./standing.ts"
import { type Found, isStandingTopic, rulesOmitted } from "./telling.ts"

// Search always has a best match. These say whether it is good enough to interrupt an agent with.

const SAID_OF_ANY_FAILURE = new Set(["error", "fail", "failure", "fatal", "exception", "path", "test", "fix"].map(stem))

/** Porter's rules make "deploi" of "deploy", but "deploy" of "deployment". */
const rootOf = (word: string): string => stem(word).replace(/(?<=[aeou])i$/, "y")

const termsIn = (text: string): ReadonlySet<string> =>
  new Set(
    wordsOf(text)
      .filter(isTopical)
      .map(rootOf)
      .filter((term) => !SAID_OF_ANY_FAILURE.has(term)),
  )

const sharedBy = (one: ReadonlySet<string>, other: ReadonlySet<string>): number =>
  [...one].filter((term) => other.has(term)).length

/**
 * Whether `text` says what `phrase` does: all of its words but one in every `slack`, and every name that it quotes,
 * with no other port or code. `No module named 'yaml'` is most of `No module named 'requests'`, and another failure.
 */
const covers = (text: string, phrase: string, slack = 5): boolean => {
  const [has, wanted] = [termsIn(text), termsIn(phrase)]
  const names = termsIn(phrase.match(/(?<!\w)(['"`])[^\s'"`]+\1/g)?.join(" ") ?? "")
  const shared = sharedBy(wanted, has)
  const numbers = agreementOf(text, phrase)
  return (
    shared > 0 &&
    shared + numbers.length >= 2 &&
    wanted.size - shared <= wanted.size / slack &&
    sharedBy(names, has) === names.size &&
    numbers.every(Boolean)
  )
}

/** Whether a piece of memory is about a task: it shares two words with the title, or the title's only one. */
const bearsOn = (title: string, text: string): boolean => {
  const wanted = termsIn(title)
  return wanted.size > 0 && sharedBy(wanted, termsIn(text)) >= Math.min(2, wanted.size)
}

const MOST_MATCHES = 15
const MOST_RECORDED = 3
const DEPLOYING = "deploy deployment"
/** A symptom must be all but quoted, so its rare words or all of them together find it. Common ones need no long list. */
const FAILURE_POSTINGS = 5000
const RECENT_MS = 7 * DAY_MS

const textOf = ({ claims }: Topic): string => claims.map(factOf).join("\n")

const searchOmitted = (count: number, query: string): Omission => ({
  count,
  noun: ["related item"],
  shownBy: command`search --limit 100 -- ${quoted(query, 200)}`,
})

const describes = ({ text, isDescribed }: Failure, { claims }: Topic): boolean => {
  const isLesson = claims.every(isLearned)
  if (isDescribed && covers(claims.map(factOf).join("\n"), text, isLesson ? Number.POSITIVE_INFINITY : 3)) return true
  // A lesson has an exact signature, so a near miss is another error.
  const symptoms = isLesson ? [] : claims.filter(({ predicate }) => predicate === "REPRODUCES")
  return symptoms.some((claim) => covers(text, String(claim.properties.symptom_signature ?? factOf(claim))))
}

/** By signature, else by the words of a symptom that someone recorded; then what lately changed in the file. */
export const forFailure = Effect.fnUntraced(function* (
  moment: Moment,
  failure: Failure,
  line: string | undefined,
  scope: Scope,
) {
  const { path, ...wider } = scope
  const fits = ({ lead }: Topic) => !fitOf(lead, wider).contradicts
  // Someone may have recorded a line as it was printed.
  const signatures = unique([...signaturesFor(failure.causes), ...failure.text.split("\n")]).filter(
    (each) => each !== "",
  )
  const exact = (yield* bugsWithSignature(moment, signatures, MOST_MATCHES)).filter(fits)
  const recorded = exact.flatMap(withoutLesson)
  const matched = yield* lessonAmong(moment, exact, failure.causes, line)
  const ask = {
    views: [views.prior_bugs],
    scope: wider,
    query: failure.text,
    limit: 4,
    mode: "fast",
    postings: FAILURE_POSTINGS,
  } as const
  const isKnown = matched !== undefined || recorded.length > 0
  const alike = (isKnown || failure.text === "" ? [] : (yield* recall(moment, ask)).topics).filter((topic) =>
    describes(failure, topic),
  )
  const lesson =
    matched ?? (failure.isDescribed ? yield* lessonAmong(moment, alike, alike.map(signatureOf), line) : undefined)
  const changes =
    path === undefined ? [] : yield* topicsForPath(moment, { path }, { views: [views.timeline], limit: 2 })
  const since = isoTime(Date.parse(moment.asOf) - RECENT_MS)
  return {
    topics: [
      ...(lesson ? [lesson] : []),
      ...recorded.slice(0, MOST_RECORDED),
      ...alike.flatMap(withoutLesson),
      ...changes.filter(({ lead }) => lead.valid_at >= since),
    ],
    omitting: (rest) => {
      const [bugs, events] = Arr.partition(rest, ({ view }) => view === views.timeline)
      const shownBy = command`graph read --view timeline --scope ${`path:${path}`}`
      return [searchOmitted(bugs.length, failure.text), { count: events.length, noun: ["recent change"], shownBy }]
    },
  } satisfies Found
})

const servicesOf = (claims: ReadonlyArray<{ readonly value: Claim }>) =>
  unique(claims.map(({ value }) => value.subject_key))

/** The services that the command names, else the few that the repository defines. */
const deployedBy = Effect.fnUntraced(function* (moment: Moment, line: string, { repo }: Scope) {
  const subjects = (line.toLowerCase().match(/[a-z][a-z\d-]+/g) ?? []).slice(0, 50).map((word) => `service:${word}`)
  const named = servicesOf(yield* findClaims(moment, { subjects }, { order: "newest", limit: 50 }))
  if (named.length > 0 || repo === undefined) return named.slice(0, 3)
  const defined = yield* findClaims(moment, { predicates: ["DEFINED_IN"] }, { order: "newest", limit: 200 })
  const own = servicesOf(defined.filter(({ value }) => fitOf(value, { repo }).matches))
  return own.length <= 3 ? own : []
})

export const forDeploy = Effect.fnUntraced(function* (moment: Moment, line: string, scope: Scope) {
  const services = scope.service === undefined ? yield* deployedBy(moment, line, scope) : [scope.service]
  const common = { limit: MOST_MATCHES, mode: "fast", leaveOut: isWaiting } as const
  const rules = yield* recall(moment, { ...common, views: [views.coding_preferences], scope, query: DEPLOYING })
  const hard = (yield* hardRules(moment, scope)).filter((rule) =>
    DEPLOYING.split(" ").some((word) => bearsOn(word, textOf(rule))),
  )
  const around = yield* Effect.forEach(services, (service) =>
    recall(moment, { ...common, views: [views.infra_topology], scope: { service } }),
  )
  const shownBy = services.map((name) => command`graph read --view service_neighborhood --service ${name} --limit 500`)
  return {
    topics: [...hardFirst(hard, rules.topics), ...around.flatMap(({ topics }) => topics)],
    omitting: (rest) => {
      const [links, standing] = Arr.partition(rest, isStandingTopic)
      return [rulesOmitted(standing.length), { count: links.length, noun: ["service"], shownBy: shownBy.join("; ") }]
    },
  } satisfies Found
})

/** An agent's decision is told as its notes are: to whoever takes up that subject, and marked. */
export const forTask = (moment: Moment, title: string, hard: ReadonlyArray<Topic>) =>
  Effect.map(
    recall(moment, {
      views: [views.prior_bugs, views.coding_preferences, views.decisions, views.docs],
      scope: {},
      query: title,
      limit: MOST_MATCHES,
      mode: "fast",
      leaveOut: (claim) => isOfLearnedFailure(claim) || (claim.predicate !== "DECIDED" && isWaiting(claim)),
    }),
    ({ topics }): Found => {
      const isRelated = (topic: Topic) => bearsOn(title, textOf(topic))
      return {
        topics: hardFirst(hard.filter(isRelated), topics.filter(isRelated)),
        omitting: ({ length }) => [searchOmitted(length, title)],
      }
    },
  )
