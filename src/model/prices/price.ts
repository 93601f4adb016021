import * as Schema from "effect/Schema"
import { StringOrNull } from "../../platform/mod.ts"
import type { Rates } from "./rates.ts"

/** All that a price depends on. */
export interface PricedCall {
  readonly model: string
  readonly at: number
  /** All input tokens of the one request, since long prompts cost more. */
  readonly prompt: number
  readonly tier?: string | null
  /** Where the request asked for inference to stay. A model's name may say so too. */
  readonly region?: string | null
}

/** Where a figure came from. */
export const PriceSource = Schema.Struct({
  kind: Schema.Literal("setting", "package", "supplement", "local"),
  /** A page, a program and its version, or a setting. */
  reference: Schema.String,
  /** The day on which the figure was published, fetched or checked. */
  date: StringOrNull,
})
export type PriceSource = typeof PriceSource.Type

export interface Price {
  readonly rates: Rates
  /** The prompt length past which these rates hold, if shorter prompts have others. */
  readonly promptOver: number | null
  /** The source of the model's own rates, then that of each premium or discount. */
  readonly sources: readonly [PriceSource, ...Array<PriceSource>]
}

export interface PriceList {
  /** A call with no known price gives `undefined`, never zero or the price of something like it. */
  readonly priceOf: (call: PricedCall) => Price | undefined
  /** The prompt lengths at which a price steps up in a fetched table. */
  readonly fetchedSteps: ReadonlyArray<number>
}

const STANDARD_TIER = /^(?:|standard|standard_only|default|auto|on_demand)$/

/** A service tier's name, or null for the usual one under any of its names. */
export const specialTier = (tier: string | null | undefined): string | null => {
  const name = tier?.trim().toLowerCase() ?? ""
  return STANDARD_TIER.test(name) ? null : name
}

/** What reports and the setting `prices` call a model on a tier: `gpt-5.4 (flex)`. */
export const nameOnTier = (model: string, tier: string | null | undefined): string =>
  specialTier(tier) === null ? model : `${model} (${specialTier(tier)})`
