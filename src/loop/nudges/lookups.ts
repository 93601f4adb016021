// What memory holds for each moment of an agent's work. Each is the body of a read transaction.
import * as Effect from "effect/Effect"
import { DAY_MS, isoTime } from "../../contract/mod.ts"
import {
  bugsWithSignature,
  type Claim,
  factOf,
  findClaims,
  fitOf,
  type Moment,
  recall,
  type Scope,
  scopeOf,
  type Topic,
  topicsForPath,
  views,
} from "../../graph/mod.ts"
import { bearsOn, covers } from "./relevance.ts"

/** The `source_system` of the claims that lessons become. */
export const LEARNED = "learn"

const PER_VIEW = 8
/** A symptom must be all but quoted, so its rare words or all of them together find it. Common ones need no long list. */
const FAILURE_POSTINGS = 5000
const RECENT_MS = 7 * DAY_MS

const topicsOf = (found: { readonly topics: ReadonlyArray<Topic> }) => found.topics

/** Rules and decisions that hold wherever the session goes. Those of one path wait until that is edited. */
export const standing = (moment: Moment, scope: Scope) => {
  // Everything is linked to the repository, so the scope sifts what is found and does not lead the search.
  const accept = (claim: Claim) => scopeOf(claim).path === undefined && !fitOf(claim, scope).contradicts
  const common = { scope: {}, limit: PER_VIEW, mode: "fast", accept } as const
  return Effect.all([
    recall(moment, { ...common, views: [views.coding_preferences], filter: { isStandingRule: true } }),
    recall(moment, { ...common, views: [views.decisions], filter: { predicates: ["DECIDED"] } }),
  ]).pipe(Effect.map((found) => found.flatMap(topicsOf)))
}

export const forPath = (moment: Moment, scope: Scope & { readonly path: string }) =>
  topicsForPath(moment, scope, {
    views: [views.coding_preferences, views.decisions, views.prior_bugs],
    limit: PER_VIEW,
  })

export interface Failure {
  readonly signatures: ReadonlyArray<string>
  /** The lines that tell the cause, or someone's words for it. */
  readonly text: string
  /** The text is not the error's own, so it may be only a part of what was recorded. */
  readonly isDescribed: boolean
}

const describes = ({ text, isDescribed }: Failure, { claims }: Topic): boolean => {
  const isLesson = claims.every(({ source_system }) => source_system === LEARNED)
  if (isDescribed && covers(claims.map(factOf).join("\n"), text, isLesson ? Number.POSITIVE_INFINITY : 3)) return true
  // A lesson has an exact signature, so a near miss is another error.
  const symptoms = isLesson ? [] : claims.filter(({ predicate }) => predicate === "REPRODUCES")
  return symptoms.some((claim) => covers(text, String(claim.properties.symptom_signature ?? factOf(claim))))
}

/** By signature, else by the words of a symptom that someone recorded; then what lately changed in the file. */
export const forFailure = (moment: Moment, failure: Failure, scope: Scope) =>
  Effect.gen(function* () {
    const { path, ...wider } = scope
    const fits = ({ lead }: Topic) => !fitOf(lead, wider).contradicts
    const exact = (yield* bugsWithSignature(moment, failure.signatures)).filter(fits)
    const ask = {
      views: [views.prior_bugs],
      scope: wider,
      query: failure.text,
      limit: 4,
      mode: "fast",
      postings: FAILURE_POSTINGS,
    } as const
    const alike = exact.length > 0 || failure.text === "" ? [] : topicsOf(yield* recall(moment, ask))
    const changes =
      path === undefined ? [] : yield* topicsForPath(moment, { path }, { views: [views.timeline], limit: 2 })
    const since = isoTime(Date.parse(moment.asOf) - RECENT_MS)
    return [
      ...exact,
      ...alike.filter((topic) => describes(failure, topic)),
      ...changes.filter(({ lead }) => lead.valid_at >= since),
    ]
  })

const servicesOf = (claims: ReadonlyArray<{ readonly value: Claim }>): ReadonlyArray<string> => [
  ...new Set(claims.map(({ value }) => value.subject_key)),
]

/** The services that the command names, else the few that the repository defines. */
const deployedBy = (moment: Moment, command: string, { repo }: Scope) =>
  Effect.gen(function* () {
    const subjects = (command.toLowerCase().match(/[a-z][a-z\d-]+/g) ?? [])
      .slice(0, 50)
      .map((word) => `service:${word}`)
    const named = servicesOf(yield* findClaims(moment, { subjects }, { order: "newest", limit: 50 }))
    if (named.length > 0 || repo === undefined) return named.slice(0, 3)
    const defined = yield* findClaims(moment, { predicates: ["DEFINED_IN"] }, { order: "newest", limit: 200 })
    const own = servicesOf(defined.filter(({ value }) => fitOf(value, { repo }).matches))
    return own.length <= 3 ? own : []
  })

export const forDeploy = (moment: Moment, command: string, scope: Scope) =>
  Effect.gen(function* () {
    const services = scope.service === undefined ? yield* deployedBy(moment, command, scope) : [scope.service]
    const common = { limit: PER_VIEW, mode: "fast" } as const
    const rules = yield* recall(moment, {
      ...common,
      views: [views.coding_preferences],
      scope,
      query: "deploy deployment",
    })
    const around = yield* Effect.forEach(services, (service) =>
      recall(moment, { ...common, views: [views.infra_topology], scope: { service } }),
    )
    return [rules, ...around].flatMap(topicsOf)
  })

export const forTask = (moment: Moment, title: string) =>
  recall(moment, {
    views: [views.prior_bugs, views.coding_preferences, views.decisions, views.docs],
    scope: {},
    query: title,
    limit: PER_VIEW,
    mode: "fast",
  }).pipe(
    Effect.map(({ topics }) =>
      topics.filter(({ claims }) => bearsOn(title, claims.map(factOf).join("\n"))).slice(0, 3),
    ),
  )
