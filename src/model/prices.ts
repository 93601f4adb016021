import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { type Setting, Settings, type SettingsError, setting } from "../project/mod.ts"
import { completeRates, type PricedCall, type Rates } from "./rates.ts"

const Rate = Schema.Number.pipe(Schema.nonNegative(), Schema.finite())

const Overrides = Schema.Record({
  key: Schema.String,
  value: Schema.Struct({
    input: Rate,
    output: Rate,
    cache_read: Schema.optional(Rate),
    cache_write: Schema.optional(Rate),
    cache_write_1h: Schema.optional(Rate),
  }),
})

export const pricesSetting: Setting<typeof Overrides.Type> = setting({
  key: "prices",
  description:
    'dollars per million tokens by model, in place of the bundled ones: {"my-model":{"input":3,"output":15}}',
  schema: Overrides,
  fallback: {},
})

/** A model with no known price gives `undefined`, never zero. */
export type PriceList = (call: PricedCall) => Rates | undefined

export class Prices extends Context.Tag("orlop/Prices")<
  Prices,
  { readonly load: Effect.Effect<PriceList, SettingsError> }
>() {
  static readonly layer: Layer.Layer<Prices, never, Settings> = Layer.effect(
    this,
    Effect.map(Settings, (settings) => ({
      load: Effect.gen(function* () {
        const given = Object.entries(yield* settings.get(pricesSetting))
        const overrides = new Map(given.map(([model, rates]) => [model.toLowerCase(), completeRates(rates)]))
        const bundled = (yield* Effect.promise(() => import("./price-table.ts"))).bundledRates()
        if (overrides.size === 0) return bundled
        return (call) => {
          const name = call.model.toLowerCase()
          return overrides.get(name) ?? overrides.get(name.replace(/-\d{8}$/, "")) ?? bundled(call)
        }
      }),
    })),
  )
}
