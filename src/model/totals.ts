import * as Schema from "effect/Schema"
import { command } from "../contract/mod.ts"
import { compact, dollars, NumberOrNull, Strings, type Style, sumOf } from "../platform/mod.ts"

const COUNTS = ["input", "output", "cache_creation", "cache_read"] as const

/** The counts that leave out some responses, whose agent does not record them. Absent if there are none. */
const UnknownTokens = Schema.optional(Schema.Array(Schema.Literal(...COUNTS)))

/** The tokens of some model responses, and what they cost. A count that none of them records is null. */
export const Totals = Schema.Struct({
  input: NumberOrNull,
  output: NumberOrNull,
  cache_creation: NumberOrNull,
  cache_read: NumberOrNull,
  /** Cache reads and writes that are recorded only as their sum, and so are in neither count. */
  cache_unsplit: Schema.optional(Schema.Number),
  unknown_tokens: UnknownTokens,
  /** Null if any of the cost is not known; `priced_cost_usd` is then what the rest cost. */
  cost_usd: NumberOrNull,
  priced_cost_usd: Schema.Number,
  /** The part of `priced_cost_usd` that is the agents' own figures, for models that have no known price. */
  recorded_cost_usd: Schema.Number,
  responses: Schema.Number,
})
export type Totals = typeof Totals.Type

export const sumOfTotals = (parts: ReadonlyArray<Totals>): Totals => {
  const sum = (field: Exclude<keyof Totals, "unknown_tokens">) => sumOf(parts, (part) => part[field] ?? 0)
  const unknown = COUNTS.filter((kind) => parts.some(({ unknown_tokens }) => unknown_tokens?.includes(kind)))
  const count = (kind: (typeof COUNTS)[number]) =>
    parts.length > 0 && parts.every((part) => part[kind] === null) ? null : sum(kind)
  return {
    input: count("input"),
    output: count("output"),
    cache_creation: count("cache_creation"),
    cache_read: count("cache_read"),
    ...(sum("cache_unsplit") > 0 && { cache_unsplit: sum("cache_unsplit") }),
    ...(unknown.length > 0 && { unknown_tokens: unknown }),
    cost_usd: parts.some(({ cost_usd }) => cost_usd === null) ? null : sum("cost_usd"),
    priced_cost_usd: sum("priced_cost_usd"),
    recorded_cost_usd: sum("recorded_cost_usd"),
    responses: sum("responses"),
  }
}

/** These two count what is recorded. */
export const promptTokensIn = ({ input, cache_creation, cache_read, cache_unsplit }: Totals): number =>
  (input ?? 0) + (cache_creation ?? 0) + (cache_read ?? 0) + (cache_unsplit ?? 0)

export const allTokensIn = (totals: Totals): number => promptTokensIn(totals) + (totals.output ?? 0)

/** `1.2M`; `1.2M+` if some are not recorded; `unknown` if none is. */
export const tokensText = (totals: Totals, of: "all" | "prompt" | "output" = "all"): string => {
  const count = of === "all" ? allTokensIn(totals) : of === "prompt" ? promptTokensIn(totals) : (totals.output ?? 0)
  const kinds = { all: ["input", "output"], prompt: ["input"], output: ["output"] }[of]
  if (!totals.unknown_tokens?.some((kind) => kinds.includes(kind))) return compact(count)
  return count === 0 ? "unknown" : `${compact(count)}+`
}

type Cost = Pick<Totals, "cost_usd" | "priced_cost_usd" | "recorded_cost_usd" | "unknown_tokens">

/** `$1.20`; `$1.20+` where some tokens have no price or no count; `~$1.20` where some of it is an agent's own figure. */
export const costText = ({ cost_usd, priced_cost_usd, recorded_cost_usd, unknown_tokens }: Cost): string => {
  if (cost_usd === null && priced_cost_usd === 0) return unknown_tokens ? "unknown" : "unpriced"
  return `${recorded_cost_usd > 0 ? "~" : ""}${dollars(priced_cost_usd)}${cost_usd === null ? "+" : ""}`
}

/** For where there is no room for `NOT_RECORDED`. */
export const SOME_NOT_RECORDED = "not all tokens are recorded"

/** `costText` for a cost that stands alone, with its `~` and any tokens that are not recorded explained. */
export const costInWords = (cost: Cost): string => {
  const { cost_usd, priced_cost_usd, recorded_cost_usd, unknown_tokens } = cost
  const part = recorded_cost_usd < priced_cost_usd ? `${dollars(recorded_cost_usd)} of it ` : ""
  const notes = [
    recorded_cost_usd > 0 && `${part}as the agent recorded`,
    cost_usd === null && unknown_tokens && SOME_NOT_RECORDED,
  ].filter(Boolean)
  return notes.length > 0 ? `${costText(cost)} (${notes.join("; ")})` : costText(cost)
}

/** What a report's costs leave out or take on trust, by model. */
export const PriceGaps = Schema.Struct({
  /** A tier or a fee that alone has no price is named too: `gpt-5.4 (flex)`. */
  unpriced_models: Strings,
  /** These have no known price either, but the agent recorded a cost, which is used. */
  recorded_models: Strings,
  unknown_tokens: UnknownTokens,
})
export type PriceGaps = typeof PriceGaps.Type

const withHint = (notes: ReadonlyArray<string | false>, style: Style): ReadonlyArray<string> => {
  const lines = notes.filter((note) => note !== false).map(style.yellow)
  return lines.length === 0 ? [] : [...lines, style.dim(`For the rates in use: ${command`trace prices`}`)]
}

export const NOT_RECORDED = "Some agents do not record all of their tokens, and these figures leave those out."

const notRecordedBy = (agents: ReadonlyArray<string>): string =>
  `These figures leave out the tokens that are not recorded by ${agents.join(", ")}.`

export const priceGapLines = (
  { unpriced_models, recorded_models, unknown_tokens }: PriceGaps,
  style: Style,
  agents?: ReadonlyArray<string>,
): ReadonlyArray<string> => [
  ...(unknown_tokens ? [style.yellow(agents ? notRecordedBy(agents) : NOT_RECORDED)] : []),
  ...withHint(
    [
      unpriced_models.length > 0 && `No price is known for ${unpriced_models.join(", ")}.`,
      recorded_models.length > 0 && `~ The cost of ${recorded_models.join(", ")} is as the agent recorded it.`,
    ],
    style,
  ),
]

/** As `priceGapLines`, under costs that do not name their models. */
export const costLegend = (costs: ReadonlyArray<Cost>, style: Style): ReadonlyArray<string> => [
  ...(costs.some(({ unknown_tokens }) => unknown_tokens) ? [style.yellow(NOT_RECORDED)] : []),
  ...withHint(
    [
      costs.some(({ cost_usd, unknown_tokens }) => cost_usd === null && !unknown_tokens) &&
        "Some of these tokens have no known price.",
      costs.some(({ recorded_cost_usd }) => recorded_cost_usd > 0) &&
        "~ Some of this cost is as the agent recorded it.",
    ],
    style,
  ),
]
