// Claude Code saves running totals that include requests which have no record: compactions, titles, searches.
// What the totals grew by, less the responses that are recorded, is what those requests used.

import { sumOf } from "../../platform/mod.ts"
import type { CostState, ModelTotals } from "../convert/facts.ts"
import { promptOf, type Usage } from "../convert/rows.ts"

interface Counts extends Usage {
  readonly searches: number
}

interface Request extends Counts {
  readonly model: string
  readonly tier: string | null
  readonly region: string | null
}

/** A response that the session made itself, in any of its files. */
export interface Recorded extends Request {
  readonly ts: number
}

/** The totals leave out a compaction that the provider ran inside a response. */
export const isInTotals = (responseKey: string): boolean => !responseKey.includes("+compaction:")

/** A request that only a state tells of. */
interface Unrecorded<State> extends Request {
  readonly state: State
}

const FIELDS = ["input", "output", "cache_read", "cache_creation", "cache_creation_1h", "searches"] as const

const countsBy = (count: (field: keyof Counts) => number): Counts => ({
  input: count("input"),
  output: count("output"),
  cache_read: count("cache_read"),
  cache_creation: count("cache_creation"),
  cache_creation_1h: count("cache_creation_1h"),
  searches: count("searches"),
})

const summed = (all: ReadonlyArray<Counts>): Counts => countsBy((field) => sumOf(all, (each) => each[field]))
const less = (from: Counts, taken: Counts): Counts => countsBy((field) => Math.max(0, from[field] - taken[field]))

export const tokensIn = (all: ReadonlyArray<Usage>): number => sumOf(all, (each) => promptOf(each) + each.output)

/** Tokens in proportion to what Anthropic charges for them. */
const weightOf = ({ input, output, cache_read, cache_creation }: Usage): number =>
  input + 5 * output + 0.1 * cache_read + 1.25 * cache_creation

/** The totals name a model as it was asked for, and a response as it was answered. */
const familyOf = (model: string): string =>
  model.toLowerCase().replace(/^.*(?:\/|anthropic\.)|\[\w+\]$|[-@]\d{8}|-v\d+(?::\d+)?(?=\[|$)/g, "")

/** One model's part of the stretch between two states. */
interface Share<Response> {
  readonly model: string
  readonly grown: Counts
  readonly usd: number | null
  readonly responses: Array<Response>
}

const leftIn = ({ grown, responses }: Share<Recorded>): Counts => less(grown, summed(responses))

const mostLeftFirst = <Response extends Recorded>(shares: Iterable<Share<Response>>): Array<Share<Response>> =>
  [...shares].sort((a, b) => tokensIn([leftIn(b)]) - tokensIn([leftIn(a)]))

const sharesOf = <Response extends Recorded>(
  before: ReadonlyArray<ModelTotals>,
  after: ReadonlyArray<ModelTotals>,
  responses: ReadonlyArray<Response>,
): ReadonlyArray<Share<Response>> => {
  const shares = new Map<string, Share<Response>>()
  for (const { model } of after) {
    const isAlike = (totals: ModelTotals) => familyOf(totals.model) === familyOf(model)
    const [from, to] = [before.filter(isAlike), after.filter(isAlike)]
    const dollars = (all: ReadonlyArray<ModelTotals>) => sumOf(all, ({ usd }) => usd ?? Number.NaN)
    const usd = dollars(to) - dollars(from)
    shares.set(familyOf(model), {
      model,
      grown: less(summed(to), summed(from)),
      usd: usd >= 0 ? usd : null,
      responses: [],
    })
  }
  const models = new Set(responses.map(({ model }) => model))
  // A gateway may answer under a name of its own. Those responses are of the model with most still to account for.
  const isNamed = (model: string) => Number(shares.has(familyOf(model)))
  for (const model of [...models].sort((a, b) => isNamed(b) - isNamed(a))) {
    const share = shares.get(familyOf(model)) ?? mostLeftFirst(shares.values())[0]
    for (const response of responses) if (response.model === model) share?.responses.push(response)
  }
  return mostLeftFirst(shares.values())
}

const SHORT_PROMPT = 90_000
const MOST_REQUESTS = 1000

/** As one request, the tokens of many would be priced as a long prompt. */
const asRequests = (counts: Counts, longestPrompt: number): ReadonlyArray<Counts> => {
  if (FIELDS.every((field) => counts[field] === 0)) return []
  const fit = Math.ceil(promptOf(counts) / (1.1 * Math.max(SHORT_PROMPT, longestPrompt)))
  const length = Math.min(MOST_REQUESTS, Math.max(1, fit))
  const whole = { ...counts, cache_creation_1h: Math.min(counts.cache_creation_1h, counts.cache_creation) }
  return Array.from({ length }, (_, at) => countsBy((field) => Math.floor((whole[field] + at) / length)))
}

/** Whether a state is of a counter that began again from nothing. */
const isRestart = (before: CostState, state: CostState, recorded: number): boolean => {
  const growth = tokensIn(state.totals) - tokensIn(before.totals)
  return growth < 0 || (state.started !== before.started && growth < recorded)
}

export interface Reconciled<State, Response> {
  readonly unrecorded: ReadonlyArray<Unrecorded<State>>
  /** Each request's part of the cost that the agent recorded. */
  readonly dollars: ReadonlyMap<Response | Unrecorded<State>, number>
}

/** `start` is what the counter stood at when the session began, which in a fork may be unknown. Both lists are in order of time. */
export const reconcile = <State extends CostState, Response extends Recorded>(
  start: ReadonlyArray<ModelTotals> | "unknown",
  states: ReadonlyArray<State>,
  responses: ReadonlyArray<Response>,
): Reconciled<State, Response> => {
  const unrecorded: Array<Unrecorded<State>> = []
  const spent = new Map<string, { usd: number; readonly requests: Array<Response | Unrecorded<State>> }>()
  const longestPrompt = responses.reduce((most, each) => Math.max(most, promptOf(each)), 0)
  let next = 0
  /** A response that was under way when a state was saved is in the next one's totals. */
  let early = summed([])

  for (const [index, state] of states.entries()) {
    const previous = states[index - 1]
    const until = state.until ?? (index === states.length - 1 ? Number.POSITIVE_INFINITY : state.at + 1)
    const from = next
    while (next < responses.length && (responses[next]?.ts ?? until) < until) next++
    const inStretch = responses.slice(from, next)
    const isUnknown = !previous && start === "unknown"
    const earlier = previous && (isRestart(previous, state, tokensIn(inStretch)) ? [] : previous.totals)
    const before = earlier ?? (start === "unknown" ? [] : start)
    // A run that was killed, or one by an older version, is in no counter that began after it.
    const began = before.length === 0 && tokensIn(inStretch) > tokensIn(state.totals) ? (state.started ?? 0) : 0
    const counted = inStretch.filter(({ ts }) => ts >= began || began > state.at)
    const shares = sharesOf(before, state.totals, counted)
    const [grown, recorded] = [summed(shares.map((share) => share.grown)), summed(counted)]
    // Whichever model the totals put a count under, it is not added to what the responses already have.
    let allowed = isUnknown ? summed([]) : less(less(grown, recorded), early)
    early = less(recorded, grown)

    for (const share of shares.toReversed()) {
      const counts = countsBy((field) => Math.min(leftIn(share)[field], allowed[field]))
      allowed = less(allowed, counts)
      const like =
        share.responses.at(-1) ??
        responses.findLast(({ model, ts }) => ts <= state.at && familyOf(model) === familyOf(share.model))
      const { model = share.model.replace(/\[\w+\]$/, ""), tier = null, region = null } = like ?? {}
      const requests = asRequests(counts, longestPrompt).map((each) => ({ ...each, model, tier, region, state }))
      unrecorded.push(...requests)
      if (share.usd === null) continue
      const sum = spent.get(familyOf(share.model)) ?? { usd: 0, requests: [] }
      const part = isUnknown ? Math.min(1, weightOf(summed(share.responses)) / (weightOf(share.grown) || 1)) : 1
      sum.usd += share.usd * part
      for (const request of [...share.responses, ...requests]) sum.requests.push(request)
      spent.set(familyOf(share.model), sum)
    }
  }

  const dollars = [...spent.values()].flatMap(({ usd, requests }) => {
    const weight = weightOf(summed(requests))
    return requests.map((each) => [each, usd * (weight > 0 ? weightOf(each) / weight : 1 / requests.length)] as const)
  })
  return { unrecorded, dollars: new Map(dollars) }
}
