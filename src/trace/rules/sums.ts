import type { PriceList } from "../../model/mod.ts"
import { LACKS, LACKS_ALL, missingIn } from "../convert/caveats.ts"
import type { Slice } from "../usage/slices.ts"
import { type Charge, chargeOf, roundedCost } from "./charge.ts"

export interface Sum {
  key: string
  input: number
  output: number
  cache_creation: number
  cache_read: number
  /** Reads and writes of the cache that are recorded only as their sum. */
  cache_unsplit: number
  /** As bits of `LACKS`: the counts that some of the responses lack, and those that some have. */
  lacking: number
  having: number
  /** The cost of some tokens is left out, since they are not recorded. */
  isPartial: boolean
  /** Null if any of the tokens are not recorded, or are of a model without a price. */
  cost_usd: number | null
  /** What the tokens that do have a price cost. */
  priced_cost_usd: number
  /** The part of that which is the agents' own figures. */
  recorded_cost_usd: number
  responses: number
  priced_responses: number
  unpriced_responses: number
  unpriced_models: Array<string>
  recorded_models: Array<string>
}

const emptySum = (key: string): Sum => ({
  key,
  input: 0,
  output: 0,
  cache_creation: 0,
  cache_read: 0,
  cache_unsplit: 0,
  lacking: 0,
  having: 0,
  isPartial: false,
  cost_usd: 0,
  priced_cost_usd: 0,
  recorded_cost_usd: 0,
  responses: 0,
  priced_responses: 0,
  unpriced_responses: 0,
  unpriced_models: [],
  recorded_models: [],
})

const note = (names: Array<string>, name: string | undefined): void => {
  if (name !== undefined && !names.includes(name)) names.push(name)
}

const add = (sum: Sum, slice: Slice, { usd, price, recorded, unpriced, isPartial }: Charge): void => {
  const missing = missingIn(slice.caveats)
  sum.lacking |= missing
  sum.having |= LACKS_ALL & ~missing
  sum.isPartial ||= isPartial === true
  sum.input += slice.input
  sum.output += slice.output
  sum.cache_creation += slice.cache_creation
  sum[missing & LACKS.cache_read ? "cache_unsplit" : "cache_read"] += slice.cache_read
  sum.responses += slice.responses
  sum.priced_cost_usd += usd
  if (recorded) sum.recorded_cost_usd += usd
  if (price || recorded) sum.priced_responses += slice.responses
  else if (isPartial || (unpriced && slice.model !== null)) sum.unpriced_responses += slice.responses
  note(sum.unpriced_models, unpriced)
  note(sum.recorded_models, recorded)
}

const finished = (sum: Sum): Sum => {
  sum.priced_cost_usd = roundedCost(sum.priced_cost_usd)
  sum.recorded_cost_usd = roundedCost(sum.recorded_cost_usd)
  sum.cost_usd = sum.isPartial || sum.unpriced_models.length > 0 ? null : sum.priced_cost_usd
  sum.unpriced_models.sort()
  sum.recorded_models.sort()
  return sum
}

/** Prices slices, and sums them by key, in order of key, and all together. */
export const sumsWithTotal = <Each extends Slice>(
  slices: ReadonlyArray<Each>,
  prices: PriceList,
  keyOf: (slice: Each) => string,
): { readonly sums: ReadonlyArray<Sum>; readonly total: Sum } => {
  const sums = new Map<string, Sum>()
  const total = emptySum("total")
  for (const slice of slices) {
    const key = keyOf(slice)
    const sum = sums.get(key) ?? emptySum(key)
    sums.set(key, sum)
    const charge = chargeOf(slice, prices)
    add(sum, slice, charge)
    add(total, slice, charge)
  }
  return { sums: [...sums.values()].map(finished).sort((a, b) => (a.key < b.key ? -1 : 1)), total: finished(total) }
}

export const sumBy = <Each extends Slice>(
  slices: ReadonlyArray<Each>,
  prices: PriceList,
  keyOf: (slice: Each) => string,
): ReadonlyArray<Sum> => sumsWithTotal(slices, prices, keyOf).sums

export const totalOf = (slices: ReadonlyArray<Slice>, prices: PriceList): Sum =>
  sumsWithTotal(slices, prices, () => "").total
