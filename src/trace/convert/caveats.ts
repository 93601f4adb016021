// What a transcript leaves unsaid about a response's tokens. It is one integer, so that reports can group by it.
import { type JsonObject, listOf, present } from "../../platform/mod.ts"

export type TokenKind = "input" | "output" | "cache_creation" | "cache_read"

/** A count that is not recorded is stored as 0, with its bit set. */
export const LACKS: Readonly<Record<TokenKind, number>> = { input: 1, output: 2, cache_creation: 4, cache_read: 8 }
/** If the two are recorded only as their sum, that is stored as `cache_read`. Otherwise the input may include them. */
export const LACKS_CACHE = 12
export const LACKS_PROMPT = 13
export const LACKS_ALL = 15
/** What it lacks is counted in a total of its session. */
export const IN_TOTAL = 16
/** It is no response, but such a total. It is not priced as one long prompt. */
export const IS_TOTAL = 32

const KINDS: ReadonlyArray<TokenKind> = ["input", "output", "cache_creation", "cache_read"]

export const kindsIn = (caveats: number): ReadonlyArray<TokenKind> => KINDS.filter((kind) => caveats & LACKS[kind])

/** The counts that a sum over this response would lack. */
export const missingIn = (caveats = 0): number => (caveats & (IN_TOTAL | IS_TOTAL) ? 0 : caveats & LACKS_ALL)

/** As fields of an ATIF step's `metrics.extra`. */
export const caveatFields = (caveats: number, cacheRead: number): JsonObject | undefined =>
  present({
    unknown_tokens: caveats & LACKS_ALL ? kindsIn(caveats) : undefined,
    cache_unsplit_tokens: caveats & LACKS.cache_read && cacheRead > 0 ? cacheRead : undefined,
    is_in_total: caveats & IN_TOTAL ? true : undefined,
    is_total: caveats & IS_TOTAL ? true : undefined,
  })

export const caveatsIn = ({ unknown_tokens, is_in_total, is_total }: JsonObject): number =>
  KINDS.reduce((bits, kind) => (listOf(unknown_tokens).includes(kind) ? bits | LACKS[kind] : bits), 0) |
  (is_in_total === true ? IN_TOTAL : 0) |
  (is_total === true ? IS_TOTAL : 0)

/** The size of a response's request, in SQL on the catalog's `responses`. */
export const PROMPT_SQL = `iif(caveats & ${IS_TOTAL}, 0, input + cache_read + cache_creation)`

/** The same, of a row. */
export const promptSizeOf = (
  row: Readonly<Record<Exclude<TokenKind, "output">, number>> & { readonly caveats?: number },
): number => ((row.caveats ?? 0) & IS_TOTAL ? 0 : row.input + row.cache_read + row.cache_creation)
