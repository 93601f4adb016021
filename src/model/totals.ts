import * as Schema from "effect/Schema"
import { dollars } from "../contract/mod.ts"

/** The tokens of some model responses, and what they cost. */
export const Totals = Schema.Struct({
  input: Schema.Number,
  output: Schema.Number,
  cache_creation: Schema.Number,
  cache_read: Schema.Number,
  /** Null if any model has no price; `priced_cost_usd` is then what the rest cost. */
  cost_usd: Schema.NullOr(Schema.Number),
  priced_cost_usd: Schema.Number,
  responses: Schema.Number,
})
export type Totals = typeof Totals.Type

/** `$1.20`, or `$1.20+` where some of the tokens have no price. */
export const costText = ({ cost_usd, priced_cost_usd }: Pick<Totals, "cost_usd" | "priced_cost_usd">): string =>
  cost_usd !== null ? dollars(cost_usd) : priced_cost_usd > 0 ? `${dollars(priced_cost_usd)}+` : "unpriced"
