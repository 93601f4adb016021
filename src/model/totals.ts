import * as Schema from "effect/Schema"
import { command } from "../contract/mod.ts"
import { dollars, NumberOrNull, Strings, type Style, sumOf } from "../platform/mod.ts"

/** The tokens of some model responses, and what they cost. */
export const Totals = Schema.Struct({
  input: Schema.Number,
  output: Schema.Number,
  cache_creation: Schema.Number,
  cache_read: Schema.Number,
  /** Null if any of the cost is not known; `priced_cost_usd` is then what the rest cost. */
  cost_usd: NumberOrNull,
  priced_cost_usd: Schema.Number,
  /** The part of `priced_cost_usd` that is the agents' own figures, for models that have no known price. */
  recorded_cost_usd: Schema.Number,
  responses: Schema.Number,
})
export type Totals = typeof Totals.Type

export const sumOfTotals = (parts: ReadonlyArray<Totals>): Totals => {
  const sum = (field: keyof Totals) => sumOf(parts, (part) => part[field] ?? 0)
  return {
    ...{
      input: sum("input"),
      output: sum("output"),
      cache_creation: sum("cache_creation"),
      cache_read: sum("cache_read"),
    },
    cost_usd: parts.some(({ cost_usd }) => cost_usd === null) ? null : sum("cost_usd"),
    ...{
      priced_cost_usd: sum("priced_cost_usd"),
      recorded_cost_usd: sum("recorded_cost_usd"),
      responses: sum("responses"),
    },
  }
}

type Cost = Pick<Totals, "cost_usd" | "priced_cost_usd" | "recorded_cost_usd">

/** `$1.20`; `$1.20+` where some of the tokens have no price; `~$1.20` where some of it is an agent's own figure. */
export const costText = ({ cost_usd, priced_cost_usd, recorded_cost_usd }: Cost): string => {
  if (cost_usd === null && priced_cost_usd === 0) return "unpriced"
  return `${recorded_cost_usd > 0 ? "~" : ""}${dollars(priced_cost_usd)}${cost_usd === null ? "+" : ""}`
}

/** `costText` for a cost that stands alone, with its `~` explained. */
export const costInWords = (cost: Cost): string => {
  const { priced_cost_usd, recorded_cost_usd } = cost
  if (recorded_cost_usd === 0) return costText(cost)
  const part = recorded_cost_usd < priced_cost_usd ? `${dollars(recorded_cost_usd)} of it ` : ""
  return `${costText(cost)} (${part}as the agent recorded)`
}

/** What a report's costs leave out or take on trust, by model. */
export const PriceGaps = Schema.Struct({
  /** A tier or a fee that alone has no price is named too: `gpt-5.4 (flex)`. */
  unpriced_models: Strings,
  /** These have no known price either, but the agent recorded a cost, which is used. */
  recorded_models: Strings,
})
export type PriceGaps = typeof PriceGaps.Type

const withHint = (notes: ReadonlyArray<string | false>, style: Style): ReadonlyArray<string> => {
  const lines = notes.filter((note) => note !== false).map(style.yellow)
  return lines.length === 0 ? [] : [...lines, style.dim(`For the rates in use: ${command`trace prices`}`)]
}

export const priceGapLines = ({ unpriced_models, recorded_models }: PriceGaps, style: Style): ReadonlyArray<string> =>
  withHint(
    [
      unpriced_models.length > 0 && `No price is known for ${unpriced_models.join(", ")}.`,
      recorded_models.length > 0 && `~ The cost of ${recorded_models.join(", ")} is as the agent recorded it.`,
    ],
    style,
  )

/** As `priceGapLines`, under costs that do not name their models. */
export const costLegend = (costs: ReadonlyArray<Cost>, style: Style): ReadonlyArray<string> =>
  withHint(
    [
      costs.some(({ cost_usd }) => cost_usd === null) && "Some of these tokens have no known price.",
      costs.some(({ recorded_cost_usd }) => recorded_cost_usd > 0) &&
        "~ Some of this cost is as the agent recorded it.",
    ],
    style,
  )
