// Reads a genai-prices table. The package's own calculator is not used: it gives an unknown model the price of one
// whose name begins the same way, and a tier that it has no price for the standard one, and says neither.
import { DAY_MS } from "../../platform/mod.ts"
import type { Price, PricedCall, PriceSource } from "./price.ts"
import { completeRates } from "./rates.ts"
import type { Dated, ListedModel, ListedRates, Match, Providers, Stepped } from "./table-format.ts"

export interface Table {
  readonly providers: Providers
  readonly source: PriceSource
}

const matches = (rule: Match, name: string): boolean => {
  if ("equals" in rule) return name === rule.equals.toLowerCase()
  if ("or" in rule) return rule.or.some((each) => matches(each, name))
  if ("and" in rule) return rule.and.every((each) => matches(each, name))
  if ("starts_with" in rule) return name.startsWith(rule.starts_with.toLowerCase())
  if ("ends_with" in rule) return name.endsWith(rule.ends_with.toLowerCase())
  if ("contains" in rule) return name.includes(rule.contains.toLowerCase())
  return new RegExp(rule.regex).test(name)
}

/** Whether a rule spells out the whole of a name. */
const spellsOut = (rule: Match, name: string): boolean => {
  if ("or" in rule) return rule.or.some((each) => spellsOut(each, name))
  if ("and" in rule) return rule.and.some((each) => spellsOut(each, name))
  if ("regex" in rule) return /^\^.*\$$/.test(rule.regex) && matches(rule, name)
  return Object.values(rule).some((text) => text.toLowerCase().replace(/[-@]$/, "") === name)
}

/** An ending that names a snapshot or a setting of a model, and not another model. */
const SAME_MODEL =
  /[-:](?:\d{4}-\d\d-\d\d|\d\d-\d{2,4}|\d{3,8}|latest|preview|exp|customtools|1m|thinking|low|medium|x?high)$/

const isListedAs = (model: ListedModel, name: string): boolean =>
  name === model.id.toLowerCase() ||
  spellsOut(model.match, name) ||
  (SAME_MODEL.test(name) && isListedAs(model, name.replace(SAME_MODEL, "")))

/** Makers whose embedding models the table finds only when it is told where to look. */
const EMBEDDING_PROVIDERS = ["openai", "aws", "cohere"]

/** The others resell, and a transcript does not say that they were used. */
export const isMaker = ({ id, model_match }: Providers[number]): boolean =>
  Boolean(model_match) || EMBEDDING_PROVIDERS.includes(id)

export const findModel = ({ providers }: Table, spellings: ReadonlyArray<string>): ListedModel | undefined => {
  for (const name of spellings) {
    const makers = providers.filter(
      ({ id, model_match }) =>
        (name.includes("embed") && EMBEDDING_PROVIDERS.includes(id)) || (model_match && matches(model_match, name)),
    )
    const found = makers
      .flatMap(({ models }) => models)
      .find((model) => matches(model.match, name) && isListedAs(model, name))
    if (found) return found
  }
  return undefined
}

const inDay = (instant: number): number => ((instant % DAY_MS) + DAY_MS) % DAY_MS

const holdsAt = ({ constraint }: Dated, at: number): boolean => {
  if (!constraint) return true
  if ("start_date" in constraint) return at >= Date.parse(constraint.start_date)
  const start = Date.parse(`1970-01-01T${constraint.start_time}`)
  return inDay(at - start) < inDay(Date.parse(`1970-01-01T${constraint.end_time}`) - start)
}

const isDated = (prices: ListedModel["prices"]): prices is ReadonlyArray<Dated> => Array.isArray(prices)

const listedRates = ({ prices, price_variants }: ListedModel, at: number, tier: string | null) => {
  const usual = isDated(prices) ? (prices.findLast((each) => holdsAt(each, at)) ?? prices[0])?.prices : prices
  if (tier === null) return usual
  const variant = price_variants?.find(
    (each) => Object.values(each.when).join() === tier && each.prices.input_mtok != null && holdsAt(each, at),
  )
  return variant && { ...usual, ...variant.prices }
}

const stepReached = (rate: Stepped | null | undefined, prompt: number) =>
  rate && typeof rate === "object"
    ? rate.tiers.filter(({ start }) => prompt > start).sort((a, b) => b.start - a.start)[0]
    : undefined

/** A model's price on a tier, which is null for the usual one. Undefined unless the table has that tier on that day. */
export const listedPrice = (
  model: ListedModel,
  { at, prompt }: PricedCall,
  tier: string | null,
  source: PriceSource,
): Price | undefined => {
  const listed: ListedRates = listedRates(model, at, tier) ?? {}
  const rate = (each: Stepped | null | undefined) =>
    typeof each === "number" ? each : (stepReached(each, prompt)?.price ?? each?.base)
  const input = rate(listed.input_mtok)
  if (input === undefined) return undefined
  return {
    rates: completeRates({
      input,
      output: rate(listed.output_mtok),
      cache_read: rate(listed.cache_read_mtok),
      cache_write: rate(listed.cache_write_mtok),
      cache_write_1h: rate(listed.cache_write_1h_mtok),
      web_search: rate(listed.web_searches_kcount),
    }),
    promptOver: stepReached(listed.input_mtok, prompt)?.start ?? null,
    sources: [source],
  }
}

const versionsOf = ({ prices, price_variants }: ListedModel): ReadonlyArray<Dated> => [
  ...(isDated(prices) ? prices : [{ prices }]),
  ...(price_variants ?? []),
]

/** The prompt lengths at which one of a model's rates steps up. */
export const stepsOf = (model: ListedModel): ReadonlyArray<number> =>
  versionsOf(model)
    .flatMap(({ prices }) => Object.values(prices))
    .flatMap((rate) => (rate && typeof rate === "object" ? rate.tiers.map(({ start }) => start) : []))

/** The instants at which a model's price changes. Undefined for one that changes with the time of day. */
export const changesOf = (model: ListedModel): ReadonlyArray<number> | undefined => {
  const constraints = versionsOf(model).flatMap(({ constraint }) => constraint ?? [])
  const dates = constraints.flatMap((each) => ("start_date" in each ? Date.parse(each.start_date) : []))
  return dates.length === constraints.length ? dates : undefined
}

/** Every prompt length at which one of a table's rates steps up. */
export const stepsIn = (providers: Providers): ReadonlyArray<number> =>
  [...new Set(providers.flatMap(({ models }) => models).flatMap(stepsOf))].sort((a, b) => a - b)
