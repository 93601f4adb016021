// What responses cost. Every report, view and export gets its costs from here.
import { costOf, nameOnTier, type Price, type PriceList } from "../../model/mod.ts"
import { LACKS, missingIn } from "../convert/caveats.ts"
import type { Usage } from "../convert/rows.ts"

export const UNKNOWN = "unknown"

/** One response, or several that share a price and either all have a recorded cost or all have none. */
export interface Chargeable extends Usage {
  readonly at: number | null
  readonly model: string | null
  readonly tier: string | null
  readonly region: string | null
  /** The longest of their prompts. */
  readonly prompt: number
  readonly searches: number
  /** What the agent itself says that they cost. */
  readonly recorded_usd: number | null
  /** What is not known of their tokens. */
  readonly caveats?: number
}

export interface Charge {
  /** As much of the cost as is known. */
  readonly usd: number
  readonly price?: Price
  /** What has no price, so that `usd` is the agent's own figure: a model, or a model on a tier. */
  readonly recorded?: string
  /** What has neither a price nor a recorded cost. */
  readonly unpriced?: string
  /** Some of the tokens are not recorded, so `usd` is only the cost of the rest. */
  readonly isPartial?: boolean
}

export const isWhole = ({ unpriced, isPartial }: Charge): boolean => unpriced === undefined && !isPartial

/** The latest prices stand in where a transcript has no times. */
const LATEST = Date.UTC(9000, 0)

const wholeCharge = (used: Chargeable, prices: PriceList): Charge => {
  const { tier, region, prompt, searches, recorded_usd } = used
  const model = used.model ?? UNKNOWN
  const price = prices.priceOf({ model, tier, region, prompt, at: used.at ?? LATEST })
  if (price) {
    const fee = price.rates.web_search
    const usd = costOf(price.rates, used) + (searches * (fee ?? 0)) / 1000
    return searches > 0 && fee === undefined ? { usd, price, unpriced: `${model} (web search)` } : { usd, price }
  }
  if (recorded_usd !== null) return { usd: recorded_usd, recorded: nameOnTier(model, tier) }
  const tokens = used.input + used.cache_read + used.cache_creation + used.output
  return tokens + searches > 0 ? { usd: 0, unpriced: nameOnTier(model, tier) } : { usd: 0 }
}

export const chargeOf = (used: Chargeable, prices: PriceList): Charge => {
  const missing = missingIn(used.caveats)
  if (missing === 0) return wholeCharge(used, prices)
  if (used.recorded_usd !== null) return { usd: used.recorded_usd, recorded: used.model ?? UNKNOWN }
  // Input that may include cached tokens has no one price, and neither has a sum of reads and writes.
  const sure =
    missing & LACKS.cache_read ? { ...used, input: used.cache_read > 0 ? used.input : 0, cache_read: 0 } : used
  const { usd, unpriced } = wholeCharge(sure, prices)
  return { usd, unpriced, isPartial: true }
}

/** To a millionth of a cent, so that the order of addition cannot show. */
export const roundedCost = (usd: number): number => Math.round(usd * 1e8) / 1e8
