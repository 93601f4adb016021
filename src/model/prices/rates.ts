/** US dollars per million tokens. */
export interface Rates {
  readonly input: number
  readonly output: number
  readonly cache_read: number
  readonly cache_write: number
  readonly cache_write_1h: number
  /** Dollars per thousand searches, if that is known. */
  readonly web_search: number | undefined
}

/** The first four do not overlap. `cache_creation_1h` is the part of `cache_creation` that is kept for an hour. */
interface Tokens {
  readonly input: number
  readonly output: number
  readonly cache_read?: number
  readonly cache_creation?: number
  readonly cache_creation_1h?: number
}

export type GivenRates = { readonly input: number } & { readonly [Name in keyof Rates]?: number | undefined }

/** A missing cache rate is the input rate. Where writes have a price, keeping them an hour costs twice the input. */
export const completeRates = (given: GivenRates): Rates => ({
  input: given.input,
  output: given.output ?? 0,
  cache_read: given.cache_read ?? given.input,
  cache_write: given.cache_write ?? given.input,
  cache_write_1h: given.cache_write_1h ?? (given.cache_write === undefined ? given.input : 2 * given.input),
  web_search: given.web_search,
})

const times = (rate: number, factor: number): number => Math.round(rate * factor * 1e10) / 1e10

/** Rates with a premium or a discount on tokens. Searches cost the same as before. */
export const scaledRates = (rates: Rates, factor: number, outputFactor = factor): Rates => ({
  input: times(rates.input, factor),
  output: times(rates.output, outputFactor),
  cache_read: times(rates.cache_read, factor),
  cache_write: times(rates.cache_write, factor),
  cache_write_1h: times(rates.cache_write_1h, factor),
  web_search: rates.web_search,
})

export const costOf = (
  rates: Rates,
  { input, output, cache_read = 0, cache_creation = 0, cache_creation_1h = 0 }: Tokens,
): number =>
  (input * rates.input +
    output * rates.output +
    cache_read * rates.cache_read +
    (cache_creation - cache_creation_1h) * rates.cache_write +
    cache_creation_1h * rates.cache_write_1h) /
  1_000_000
