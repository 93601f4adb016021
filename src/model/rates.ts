/** US dollars per million tokens. */
export interface Rates {
  readonly input: number
  readonly output: number
  readonly cache_read: number
  readonly cache_write: number
  readonly cache_write_1h: number
}

/** The first four do not overlap. `cache_creation_1h` is the part of `cache_creation` that is kept for an hour. */
export interface Tokens {
  readonly input: number
  readonly output: number
  readonly cache_read?: number
  readonly cache_creation?: number
  readonly cache_creation_1h?: number
}

/** All that a price depends on. */
export interface PricedCall {
  readonly model: string
  readonly at: number
  /** All input tokens of the one request, since long prompts cost more. */
  readonly prompt: number
  readonly tier?: string | null | undefined
}

type GivenRates = { readonly input: number } & { readonly [Name in keyof Rates]?: number | undefined }

/** A missing cache rate is the input rate. Where writes have a price, keeping them an hour costs twice the input. */
export const completeRates = ({ input, output, cache_read, cache_write, cache_write_1h }: GivenRates): Rates => ({
  input,
  output: output ?? 0,
  cache_read: cache_read ?? input,
  cache_write: cache_write ?? input,
  cache_write_1h: cache_write_1h ?? (cache_write === undefined ? input : 2 * input),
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
