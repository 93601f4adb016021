import { costOf, type PriceList } from "../../model/mod.ts"
import type { Slice } from "./slices.ts"

export interface Sum {
  key: string
  input: number
  output: number
  cache_creation: number
  cache_read: number
  /** Null if any of the tokens are of a model without a price. */
  cost_usd: number | null
  /** What the tokens that do have a price cost. */
  priced_cost_usd: number
  responses: number
  priced_responses: number
  unpriced_responses: number
  unpriced_models: Array<string>
}

export const UNKNOWN = "unknown"

const emptySum = (key: string): Sum => ({
  key,
  input: 0,
  output: 0,
  cache_creation: 0,
  cache_read: 0,
  cost_usd: 0,
  priced_cost_usd: 0,
  responses: 0,
  priced_responses: 0,
  unpriced_responses: 0,
  unpriced_models: [],
})

/** The latest prices stand in where a transcript has no times. */
export const priceTime = (at: number | null): number => at ?? Date.UTC(9000, 0)

/** To a millionth of a cent, so that the order of addition cannot show. */
export const roundedCost = (usd: number): number => Math.round(usd * 1e8) / 1e8

/** Prices slices and sums them by key, in order of key. */
export const sumBy = <Each extends Slice>(
  slices: ReadonlyArray<Each>,
  prices: PriceList,
  keyOf: (slice: Each) => string,
): ReadonlyArray<Sum> => {
  const sums = new Map<string, Sum>()
  for (const slice of slices) {
    const key = keyOf(slice)
    const sum = sums.get(key) ?? emptySum(key)
    sums.set(key, sum)
    sum.input += slice.input
    sum.output += slice.output
    sum.cache_creation += slice.cache_creation
    sum.cache_read += slice.cache_read
    sum.responses += slice.responses
    const { model, tier, prompt } = slice
    const rates = prices({ model: model ?? UNKNOWN, tier, prompt, at: priceTime(slice.at) })
    if (rates) {
      sum.priced_cost_usd += costOf(rates, slice)
      sum.priced_responses += slice.responses
    } else if (prompt + slice.output > 0) {
      if (model !== null) sum.unpriced_responses += slice.responses
      if (!sum.unpriced_models.includes(model ?? UNKNOWN)) sum.unpriced_models.push(model ?? UNKNOWN)
    }
  }
  return [...sums.values()]
    .map((sum) => {
      const priced_cost_usd = roundedCost(sum.priced_cost_usd)
      const cost_usd = sum.unpriced_models.length > 0 ? null : priced_cost_usd
      return { ...sum, priced_cost_usd, cost_usd, unpriced_models: sum.unpriced_models.sort() }
    })
    .sort((a, b) => (a.key < b.key ? -1 : 1))
}

export const totalOf = (slices: ReadonlyArray<Slice>, prices: PriceList): Sum =>
  sumBy(slices, prices, () => "total")[0] ?? emptySum("total")
