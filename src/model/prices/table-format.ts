// The parts of a genai-prices table that Orlop reads. Decoding drops the rest.
import * as Schema from "effect/Schema"
import { recordOf } from "../../platform/mod.ts"

const Rate = Schema.Number.pipe(Schema.nonNegative(), Schema.finite())

export type Match =
  | { readonly or: ReadonlyArray<Match> }
  | { readonly and: ReadonlyArray<Match> }
  | { readonly equals: string }
  | { readonly starts_with: string }
  | { readonly ends_with: string }
  | { readonly contains: string }
  | { readonly regex: string }

const compiles = (pattern: string): boolean => {
  try {
    return Boolean(new RegExp(pattern))
  } catch {
    return false
  }
}

const Matches = Schema.Array(Schema.suspend((): Schema.Schema<Match> => Match))

const Match: Schema.Schema<Match> = Schema.Union(
  Schema.Struct({ equals: Schema.String }),
  Schema.Struct({ or: Matches }),
  Schema.Struct({ starts_with: Schema.String }),
  Schema.Struct({ contains: Schema.String }),
  Schema.Struct({ regex: Schema.String.pipe(Schema.filter(compiles)) }),
  Schema.Struct({ ends_with: Schema.String }),
  Schema.Struct({ and: Matches }),
)

const maybe = <A>(schema: Schema.Schema<A>) => Schema.optional(Schema.NullOr(schema))

/** One rate, or one that steps up once a prompt is longer than `start`. */
const Stepped = Schema.Union(
  Rate,
  Schema.Struct({ base: Rate, tiers: Schema.Array(Schema.Struct({ start: Schema.NonNegativeInt, price: Rate })) }),
)
export type Stepped = typeof Stepped.Type

const ListedRates = Schema.Struct({
  input_mtok: maybe(Stepped),
  output_mtok: maybe(Stepped),
  cache_read_mtok: maybe(Stepped),
  cache_write_mtok: maybe(Stepped),
  cache_write_1h_mtok: maybe(Stepped),
  web_searches_kcount: maybe(Stepped),
})
export type ListedRates = typeof ListedRates.Type

const TimeOfDay = Schema.String.pipe(Schema.pattern(/^\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/))

const Constraint = Schema.Union(
  Schema.Struct({ start_date: Schema.String.pipe(Schema.pattern(/^\d{4}-\d\d-\d\d$/)) }),
  Schema.Struct({ start_time: TimeOfDay, end_time: TimeOfDay }),
)

const Dated = Schema.Struct({ constraint: maybe(Constraint), prices: ListedRates })
export type Dated = typeof Dated.Type

const ListedModel = Schema.Struct({
  id: Schema.String,
  match: Match,
  // A list is an object too, so one that is not valid must not pass for a set of no rates.
  prices: Schema.Union(
    Schema.Array(Dated),
    Schema.Struct({ ...ListedRates.fields, length: Schema.optional(Schema.Never) }),
  ),
  price_variants: maybe(Schema.Array(Schema.Struct({ ...Dated.fields, when: recordOf(Schema.String) }))),
})
export type ListedModel = typeof ListedModel.Type

export const Providers = Schema.Array(
  Schema.Struct({ id: Schema.String, model_match: maybe(Match), models: Schema.Array(ListedModel) }),
)
export type Providers = typeof Providers.Type
