import { calcPrice, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices"
import { MINUTE_MS } from "../contract/mod.ts"
import { completeRates, type PricedCall, type Rates } from "./rates.ts"

/** A gateway's name for a model, then the maker's: `us.anthropic.claude-x-v1:0` is `claude-x`. */
const spellings = (model: string): ReadonlyArray<string> => [
  model,
  model
    .replace(/^.*\//, "")
    .replace(/^(?:[a-z-]+\.)+(?=[a-z])/, "")
    .replace(/^(embed-v\d+):0$/, "$1.0")
    .replace(/\[\w+\]$|-v\d+:\d+$/, "")
    .replace("@", "-")
    // The table lacks this one, which is sold at the other's price.
    .replace("claude-mythos-5", "claude-fable-5"),
]

/** Makers whose embedding models the table finds only when it is told where to look. */
const EMBEDDING_PROVIDERS = ["openai", "aws", "cohere"]

const lookUp = (model: string, at: number, tier: string | null | undefined) => {
  const options = { timestamp: new Date(at), ...(tier ? { priceContext: { service_tier: tier } } : {}) }
  const providers = /embed/.test(model) ? EMBEDDING_PROVIDERS.map((providerId) => ({ providerId })) : [{}]
  for (const name of spellings(model)) {
    for (const provider of providers) {
      const found = calcPrice({}, name, { ...options, ...provider })
      if (found) return found
    }
  }
  return undefined
}

/** Numbers the stretches of time in which a model's price holds: some change on a date, a few with the time of day. */
const periodsOf = (model: ModelInfo | undefined): ((at: number) => number) => {
  const conditions = [...(Array.isArray(model?.prices) ? model.prices : []), ...(model?.price_variants ?? [])]
  const constraints = conditions.flatMap(({ constraint }) => constraint ?? [])
  if (constraints.some(({ type }) => type === "time_of_date")) return (at) => Math.floor(at / (15 * MINUTE_MS))
  const changes = constraints.flatMap((each) => (each.type === "start_date" ? [Date.parse(each.start_date)] : []))
  return (at) => changes.filter((change) => change <= at).length
}

/** The table lacks Claude's fast mode, which cost six times the usual rates on Opus 4.6 and 4.7, and twice since. */
const premiumOn = ({ model, tier }: PricedCall): number => {
  if (tier !== "fast" || !model.includes("claude")) return 1
  return /opus-4[-.][67]/.test(model) ? 6 : 2
}

const ratesIn = (price: ModelPrice, prompt: number, premium: number): Rates | undefined => {
  const rate = (key: string) => {
    const value = price[key]
    const usual =
      typeof value === "object" ? (value.tiers.findLast(({ start }) => prompt > start)?.price ?? value.base) : value
    return usual === undefined ? undefined : usual * premium
  }
  const input = rate("input_mtok")
  if (input === undefined) return undefined
  return completeRates({
    input,
    output: rate("output_mtok"),
    cache_read: rate("cache_read_mtok"),
    cache_write: rate("cache_write_mtok"),
    cache_write_1h: rate("cache_write_1h_mtok"),
  })
}

/** The bundled table. A look-up takes some 60 µs and a report makes thousands, so they are remembered. */
export const bundledRates = (): ((call: PricedCall) => Rates | undefined) => {
  const periods = new Map<string, (at: number) => number>()
  const prices = new Map<string, ModelPrice | undefined>()
  return ({ model, at, tier, prompt }) => {
    const periodAt = periods.get(model) ?? periodsOf(lookUp(model, at, null)?.model)
    periods.set(model, periodAt)
    const key = `${model}\n${tier}\n${periodAt(at)}`
    if (!prices.has(key)) prices.set(key, lookUp(model, at, tier)?.model_price)
    const price = prices.get(key)
    return price && ratesIn(price, prompt, premiumOn({ model, at, tier, prompt }))
  }
}
