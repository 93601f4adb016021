import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, isStale, notReadField, operation, toggle } from "../../contract/mod.ts"
import { InvalidPriceTable, nameOnTier, PriceSource, Prices, PriceTableUnavailable } from "../../model/mod.ts"
import { columns, groupBy, grouped, StringOrNull, type Style, wrap } from "../../platform/mod.ts"
import { tableOf } from "../text/reports.ts"
import { RateInUse, ratesInUse } from "../usage/rates-in-use.ts"
import { answering, corpusFlag, filterErrors, filterFields, filtersOf } from "./shared.ts"

const RATES = ["input", "output", "cache_read", "cache_write", "cache_write_1h"] as const

const sourceText = ({ kind, reference, date }: PriceSource): string =>
  `${kind}: ${reference}${date ? ` (${date})` : ""}`

const WITHOUT_RATES = { agent: "the agent's own record", unknown: "unknown" }

const labelOf = (rate: RateInUse, all: ReadonlyArray<RateInUse>): string => {
  const conditions = ({ model, tier, region, prompt_over }: RateInUse) =>
    [nameOnTier(model, tier), region && `in ${region}`, prompt_over && `over ${grouped(prompt_over)}`]
      .filter(Boolean)
      .join(" ")
  const hasChanged = all.some((other) => other !== rate && conditions(other) === conditions(rate))
  return hasChanged && rate.first_used ? `${conditions(rate)} from ${rate.first_used.slice(0, 10)}` : conditions(rate)
}

/** A table whose last column points to a numbered list of sources, which are too long to repeat. */
const rateLines = (rates: ReadonlyArray<RateInUse>, style: Style): ReadonlyArray<string> => {
  const cited = [...new Set(rates.flatMap(({ sources }) => sources.map(sourceText)))]
  const rows = rates.map((rate) => [
    labelOf(rate, rates),
    ...RATES.map((name) => String(rate[name] ?? "")),
    grouped(rate.responses),
    rate.source === "agent" || rate.source === "unknown"
      ? WITHOUT_RATES[rate.source]
      : `${rate.source} [${rate.sources.map((source) => cited.indexOf(sourceText(source)) + 1).join(",")}]`,
  ])
  const searched = rates.filter(({ searches, input }) => searches > 0 && input !== null)
  const searchFees = [
    ...groupBy(searched, ({ web_search }) => (web_search === null ? "unknown" : `$${web_search}`)),
  ].map(
    ([fee, some]) =>
      `A thousand web searches: ${fee}, with ${[...new Set(some.map(({ model }) => model))].join(", ")}.`,
  )
  return [
    ...columns(style, rows, {
      header: ["model", "in", "out", "read", "write", "1h", "responses", "source"],
      right: [1, 2, 3, 4, 5, 6],
    }),
    style.dim("Dollars per million tokens; read, write and 1h are the cache's."),
    ...searchFees.flatMap((line) => wrap(line, style.width)),
    ...cited.map((text, at) => style.dim(`[${at + 1}] ${text}`)),
  ]
}

export const tracePrices = operation({
  path: "trace prices",
  description: "show each rate in use and where it came from, or fetch the current price table",
  effect: "writes",
  localOnly: true,
  input: Schema.Struct({
    update: toggle("first fetch the current table of genai-prices; nothing else ever does"),
    ...filterFields,
  }),
  cli: { negatable: ["refresh"] },
  output: Schema.Struct({
    rates: Schema.Array(RateInUse),
    /** The package's table that is asked first: the bundled one, or the one last fetched. */
    table: PriceSource,
    updated: Schema.Boolean,
    /** The path of a fetched table that cannot be read, and so is not used. */
    damaged: StringOrNull,
    ...notReadField,
  }),
  errors: [...filterErrors, PriceTableUnavailable, InvalidPriceTable],
  run: (input) =>
    Effect.gen(function* () {
      const filters = yield* filtersOf(input)
      const service = yield* Prices
      if (input.update) yield* service.update
      const prices = yield* service.load
      return {
        rates: yield* ratesInUse(prices, filters),
        table: prices.table,
        updated: input.update,
        damaged: prices.damaged ?? null,
      }
    }).pipe(answering(input)),
  isPartial: isStale,
  table: ({ rates }) =>
    tableOf(
      rates.map((rate) => ({ ...rate, sources: rate.sources.map(sourceText).join("; ") })),
      ["model", "tier", "region", "prompt_over", ...RATES, "web_search", "responses", "cost_usd", "source", "sources"],
    ),
  render: ({ rates, table, updated, damaged }, style, { corpus_root }) => {
    const lacking = rates.some(({ input }) => input === null)
    return [
      updated && style.green("Fetched the current price table."),
      ...(rates.length > 0 ? rateLines(rates, style) : ["No model responses match.", style.dim(sourceText(table))]),
      damaged !== null && style.yellow(`${damaged} cannot be read, so the bundled table is used.`),
      lacking && 'Where the current table has no price either, the setting "prices" can give one.',
      style.next(
        (lacking || damaged) && !updated
          ? command`trace prices --update ${corpusFlag(corpus_root)}`
          : command`trace usage --by model ${corpusFlag(corpus_root)}`,
      ),
    ]
  },
})
