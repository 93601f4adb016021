// What each response would have cost under another setting.
import type { Rates } from "../../model/mod.ts"
import { HOUR_MS } from "../../platform/mod.ts"
import { SHORT_LIFETIME_MS } from "./causes.ts"
import type { Response } from "./conversation.ts"
import type { Savings } from "./tally.ts"

export const PER_TOKEN = 1e-6

export interface Turn {
  readonly session: string
  readonly response: Response
  readonly rates: Rates
  readonly idleMs: number
  readonly lifetimeMs: number
  /** The tokens that it rewrote because the cache had expired. */
  readonly expired: number
  /** All that it rewrote. */
  readonly rewritten: number
}

export const replayLifetimes = (savings: Savings, { response, rates, idleMs, lifetimeMs, expired }: Turn): void => {
  const surcharge = (rates.cache_write_1h - rates.cache_write) * PER_TOKEN
  if (surcharge <= 0) return
  savings.fiveMinutes += response.cache_creation_1h * surcharge
  savings.oneHour -= (response.cache_creation - response.cache_creation_1h) * surcharge
  if (idleMs <= SHORT_LIFETIME_MS) return
  if (lifetimeMs === HOUR_MS && response.cache_read > 0) {
    savings.fiveMinutes -= response.cache_read * (rates.cache_write - rates.cache_read) * PER_TOKEN
    savings.pausesSurvived += Number(idleMs <= HOUR_MS)
  } else if (expired > 0 && idleMs <= HOUR_MS) {
    savings.oneHour += expired * (rates.cache_write_1h - rates.cache_read) * PER_TOKEN
    savings.pausesLost++
  }
}

export const COMPACT_AT = 120_000
const SUMMARY_TOKENS = 5000

/** Takes the tokens that earlier compactions would have dropped, and gives them as they stand after this response. */
export const replayCompacting = (savings: Savings, turn: Turn, opening: number, droppedBefore: number): number => {
  const { response, rates, rewritten, lifetimeMs } = turn
  const write = lifetimeMs === HOUR_MS ? rates.cache_write_1h : rates.cache_write
  const kept = opening + SUMMARY_TOKENS
  const context = response.prompt - droppedBefore
  const compacts = context > COMPACT_AT && kept < COMPACT_AT / 2
  const dropped = compacts ? response.prompt - kept : Math.max(0, Math.min(droppedBefore, response.prompt - kept))
  if (compacts) {
    savings.compacting -= (context * rates.cache_read + SUMMARY_TOKENS * (rates.output + write)) * PER_TOKEN
    savings.compactions++
  }
  const notRewritten = compacts ? 0 : Math.min(dropped, rewritten)
  savings.compacting += (dropped * rates.cache_read + notRewritten * (write - rates.cache_read)) * PER_TOKEN
  return dropped
}

export const OPENING_CUT = 5000
/** A harness's own prompt and tools take most of a smaller one. */
const LARGE_OPENING = 25_000

export const replayShorterOpening = (savings: Savings, turn: Turn, opening: number, premium: number): void => {
  if (opening < LARGE_OPENING) return
  const uncached = Math.max(0, Math.min(OPENING_CUT, opening - turn.response.cache_read))
  savings.shorterOpening += OPENING_CUT * turn.rates.cache_read * PER_TOKEN + uncached * premium
  savings.largeOpenings.set(turn.session, opening)
}
