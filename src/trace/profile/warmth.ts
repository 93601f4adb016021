// How a session's context and its cache stand now, from its last few responses.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { PriceList } from "../../model/mod.ts"
import { isoTime, MINUTE_MS, NumberOrNull, StringOrNull } from "../../platform/mod.ts"
import type { Query } from "../../store/mod.ts"
import { roundedCost } from "../rules/charge.ts"
import { attribute } from "./attribution.ts"
import { lifetimeOf, SHORT_LIFETIME_MS } from "./causes.ts"
import type { Response } from "./conversation.ts"
import { lastResponses } from "./loading.ts"
import { Tally } from "./tally.ts"

export const Warmth = Schema.Struct({
  /** The size of the last prompt. */
  tokens: Schema.Number,
  /** Null if it uses no cache. */
  cold_at: StringOrNull,
  is_cold: Schema.Boolean,
  /** What was paid in the last five minutes to rewrite a cold cache, if that was over a dollar. */
  rewrite_usd: NumberOrNull,
})
export type Warmth = typeof Warmth.Type

const RESPONSES_READ = 50
const RECENT_MS = 5 * MINUTE_MS
const WORTH_TELLING_USD = 1

export interface ColdRewrite {
  readonly usd: number
  readonly tokens: number
}

/** What a conversation has paid since then for its cache having gone cold, if that is worth telling. */
export const coldRewriteSince = (
  start: number,
  responses: ReadonlyArray<Response>,
  prices: PriceList,
): ColdRewrite | undefined => {
  const tally = new Tally()
  const conversation = { session: "", agent: "", cwd: null, subagentType: null, responses, outline: [] }
  attribute(tally, conversation, prices, { start, end: Number.MAX_SAFE_INTEGER })
  const { usd, tokens } = tally.part("cache_rewrite", "idle")
  return usd > WORTH_TELLING_USD ? { usd: roundedCost(usd), tokens } : undefined
}

export const warmthOf = (session: string, prices: PriceList, now: number): Query<Warmth | null> =>
  Effect.map(lastResponses(session, RESPONSES_READ), (responses) => {
    const last = responses.at(-1)
    if (!last) return null
    const writer = responses.findLast(({ cache_creation }) => cache_creation > 0)
    const isCached = last.cache_read + last.cache_creation > 0
    const coldAt = isCached && last.at !== null ? last.at + (writer ? lifetimeOf(writer) : SHORT_LIFETIME_MS) : null
    return {
      tokens: last.prompt,
      cold_at: coldAt === null ? null : isoTime(coldAt),
      is_cold: coldAt !== null && coldAt <= now,
      rewrite_usd: coldRewriteSince(now - RECENT_MS, responses, prices)?.usd ?? null,
    }
  })
