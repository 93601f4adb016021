import { calcPrice, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices"
import { DAY_MS, MINUTE_MS } from "../contract/mod.ts"
import { completeRates, type PricedCall, type Rates } from "./rates.ts"

/** A gateway's name for a model, then the maker's: `us.anthropic.claude-x-v1:0` is `claude-x`. */
const spellings = (model: string): ReadonlyArray<string> => [
  model,
  model
    .replace(/^.*\//, "")
    .replace(/^(?:[a-z-]+\.)+(?=[a-z])/, "")
    .replace(/\[\w+\]$|-v\d+:\d+$/, "")
    .replace("@", "-"),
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

/** How long a looked-up price holds: some change on a date, a few with the time of day. */
const validity = (model: ModelInfo | undefined): number => {
  const conditions = [...(Array.isArray(model?.prices) ? model.prices : []), ...(model?.price_variants ?? [])]
  const kinds = conditions.map(({ constraint }) => constraint?.type)
  if (kinds.includes("time_of_date")) return 15 * MINUTE_MS
  return kinds.includes("start_date") ? DAY_MS : Number.POSITIVE_INFINITY
}

const ratesIn = (price: ModelPrice, prompt: number): Rates | undefined => {
  const rate = (key: string) => {
    const value = price[key]
    return typeof value === "object"
      ? (value.tiers.findLast(({ start }) => prompt > start)?.price ?? value.base)
      : value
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
  const validities = new Map<string, number>()
  const prices = new Map<string, ModelPrice | undefined>()
  return ({ model, at, tier, prompt }) => {
    const span = validities.get(model) ?? validity(lookUp(model, at, null)?.model)
    validities.set(model, span)
    const key = `${model}\n${tier}\n${Math.floor(at / span)}`
    if (!prices.has(key)) prices.set(key, lookUp(model, at, tier)?.model_price)
    const price = prices.get(key)
    return price && ratesIn(price, prompt)
  }
}
