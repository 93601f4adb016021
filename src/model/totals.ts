import * as Schema from "effect/Schema"
import { NumberOrNull, Strings, sumOf } from "../platform/mod.ts"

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

/** Counts only what is recorded, as does `allTokensIn`. */
export const promptTokensIn = ({ input, cache_creation, cache_read, cache_unsplit }: Totals): number =>
  (input ?? 0) + (cache_creation ?? 0) + (cache_read ?? 0) + (cache_unsplit ?? 0)

export const allTokensIn = (totals: Totals): number => promptTokensIn(totals) + (totals.output ?? 0)

/** What a report's costs leave out or take on trust, by model. */
export const PriceGaps = Schema.Struct({
  /** A tier or a fee that alone has no price is named too: `gpt-5.4 (flex)`. */
  unpriced_models: Strings,
  /** These have no known price either, but the agent recorded a cost, which is used. */
  recorded_models: Strings,
  unknown_tokens: UnknownTokens,
})
export type PriceGaps = typeof PriceGaps.Type
