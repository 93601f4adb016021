// The rates that the corpus's responses are charged at.

import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { type PriceList, PriceSource, specialTier } from "../../model/mod.ts"
import { groupBy, isoTime, NumberOrNull, type Span, StringOrNull, sumOf } from "../../platform/mod.ts"
import { type Corpus, readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { chargeOf, UNKNOWN } from "../rules/charge.ts"
import { totalOf } from "../rules/sums.ts"
import type { Selection } from "../storage/selection.ts"
import { type Slice, usageSlices } from "./slices.ts"

/** Rates are dollars per million tokens, and null where `source` is `agent` or `unknown`. */
export const RateInUse = Schema.Struct({
  model: Schema.String,
  /** Null for the usual tier. */
  tier: StringOrNull,
  region: StringOrNull,
  /** Set on the rates of long prompts. */
  prompt_over: NumberOrNull,
  input: NumberOrNull,
  output: NumberOrNull,
  cache_read: NumberOrNull,
  cache_write: NumberOrNull,
  cache_write_1h: NumberOrNull,
  /** Dollars per thousand searches. */
  web_search: NumberOrNull,
  source: Schema.Literal(...PriceSource.fields.kind.literals, "agent", "unknown"),
  /** Where the model's rates came from, then each premium or discount. */
  sources: Schema.Array(PriceSource),
  responses: Schema.Number,
  searches: Schema.Number,
  /** The first and last use, to within a quarter of an hour. */
  first_used: StringOrNull,
  last_used: StringOrNull,
  cost_usd: NumberOrNull,
})
export type RateInUse = typeof RateInUse.Type

const rateOf = (slice: Slice, prices: PriceList) => {
  const { price, recorded } = chargeOf({ ...slice, caveats: 0 }, prices)
  return {
    model: slice.model ?? UNKNOWN,
    tier: specialTier(slice.tier),
    region: slice.region,
    prompt_over: price?.promptOver ?? null,
    input: price?.rates.input ?? null,
    output: price?.rates.output ?? null,
    cache_read: price?.rates.cache_read ?? null,
    cache_write: price?.rates.cache_write ?? null,
    cache_write_1h: price?.rates.cache_write_1h ?? null,
    web_search: price?.rates.web_search ?? null,
    source: price?.sources[0].kind ?? (recorded ? "agent" : "unknown"),
    sources: price?.sources ?? [],
  } satisfies Partial<RateInUse>
}

const wasUsed = ({ prompt, input, output, searches, recorded_usd }: Slice): boolean =>
  prompt + input + output + searches + (recorded_usd ?? 0) > 0

/** A row for each set of rates, by model and then in order of first use. */
export const ratesInUse = Effect.fnUntraced(function* (
  prices: PriceList,
  filters: { readonly selection: Selection; readonly span: Span | undefined },
): Effect.fn.Return<ReadonlyArray<RateInUse>, CorpusFault, Corpus> {
  const slices = yield* readCatalog(usageSlices({ ...filters, perSession: false, prices }))
  const inOrder = slices.filter(wasUsed).sort((a, b) => (a.at ?? 0) - (b.at ?? 0))
  const groups = groupBy(inOrder, (slice) => JSON.stringify(rateOf(slice, prices)))
  const rows = [...groups.values()].flatMap((group) => {
    const { responses, cost_usd } = totalOf(group, prices)
    const times = group.flatMap(({ at }) => (at === null ? [] : isoTime(at)))
    return group.slice(0, 1).map((first) => ({
      ...rateOf(first, prices),
      responses,
      searches: sumOf(group, ({ searches }) => searches),
      first_used: times[0] ?? null,
      last_used: times.at(-1) ?? null,
      cost_usd,
    }))
  })
  return rows.sort((a, b) => (a.model < b.model ? -1 : a.model > b.model ? 1 : 0))
})
