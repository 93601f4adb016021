// How reports word tokens and costs, and what those figures leave out.

import { command } from "../contract/mod.ts"
import { compact, dollars, type Style } from "../platform/mod.ts"
import { allTokensIn, type PriceGaps, promptTokensIn, type Totals } from "./totals.ts"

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
