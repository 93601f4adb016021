// A response's tokens, from the two ways in which agents count them.
import { tokensOf } from "../../platform/mod.ts"
import type { Usage } from "./rows.ts"

interface Counts {
  readonly input?: unknown
  readonly output?: unknown
  readonly reads?: unknown
  readonly writes?: unknown
}

/** For an input that leaves out the cache's reads and writes. */
export const cacheApart = ({ input, output, reads, writes }: Counts): Usage => ({
  input: tokensOf(input),
  output: tokensOf(output),
  cache_read: tokensOf(reads),
  cache_creation: tokensOf(writes),
  cache_creation_1h: 0,
})

/** For an input that includes them. One that is smaller than they are cannot, as with some providers. */
export const cacheWithin = (counts: Counts): Usage => {
  const usage = cacheApart(counts)
  const fresh = usage.input - usage.cache_read - usage.cache_creation
  return fresh < 0 ? usage : { ...usage, input: fresh }
}

export const NO_USAGE: Usage = cacheApart({})

export const combined = (a: Usage, b: Usage, each: (a: number, b: number) => number): Usage => ({
  input: each(a.input, b.input),
  output: each(a.output, b.output),
  cache_read: each(a.cache_read, b.cache_read),
  cache_creation: each(a.cache_creation, b.cache_creation),
  cache_creation_1h: each(a.cache_creation_1h, b.cache_creation_1h),
})

export const isUsed = (usage: Usage): boolean => Object.values(usage).some((count) => count > 0)

/** Part of an id, for a response that has none. */
export const countsOf = ({ input, output, cache_read, cache_creation }: Usage): string =>
  [input, output, cache_read, cache_creation].join("/")
