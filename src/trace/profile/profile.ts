import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { loadPrices, PriceGaps, type PriceList, type Prices } from "../../model/mod.ts"
import { groupBy, isoTime, NumberOrNull, type Span, sumOf } from "../../platform/mod.ts"
import { kindsIn } from "../convert/caveats.ts"
import { type Corpus, readCatalog } from "../corpus/corpus.ts"
import type { CorpusFault } from "../errors.ts"
import { roundedCost } from "../rules/charge.ts"
import { ALL_TIME, type Selection } from "../storage/selection.ts"
import { attribute } from "./attribution.ts"
import type { StoredConversation } from "./conversation.ts"
import { findingsIn, SpendFinding } from "./findings.ts"
import { loadConversations } from "./loading.ts"
import { CAUSES, KINDS, Tally } from "./tally.ts"

const Kind = Schema.Literal(...KINDS)

const Period = Schema.Struct({
  total_usd: Schema.Number,
  sessions: Schema.Number,
  responses: Schema.Number,
  /** Null without responses. */
  usd_per_response: NumberOrNull,
  kinds: Schema.Array(Schema.Struct({ kind: Kind, usd: Schema.Number })),
})
export type Period = typeof Period.Type

export const Profile = Schema.Struct({
  /** The cost of the tokens that have a price: `priced_cost_usd` in `trace usage`. */
  total_usd: Schema.Number,
  sessions: Schema.Number,
  responses: Schema.Number,
  /** They do not overlap, and add up to the total. Costliest first. */
  parts: Schema.Array(Schema.Struct({ kind: Kind, key: Schema.String, usd: Schema.Number })),
  /** The parts of the kind `cache_rewrite`, with how many there were. */
  cache_rewrites: Schema.Array(
    Schema.Struct({ cause: Schema.Literal(...CAUSES), count: Schema.Number, usd: Schema.Number }),
  ),
  findings: Schema.Array(SpendFinding),
  comparison: Schema.optional(Schema.Struct({ at: Schema.String, before: Period, after: Period })),
  ...PriceGaps.fields,
})
export type Profile = typeof Profile.Type

/** One effect for each conversation, so that a signal is seen between them. */
export const tallyOf = (
  conversations: ReadonlyArray<StoredConversation>,
  prices: PriceList,
  span: Span = ALL_TIME,
): Effect.Effect<Tally> =>
  Effect.suspend(() => {
    const tally = new Tally()
    const add = ({ parse }: StoredConversation) => Effect.sync(() => attribute(tally, parse(), prices, span))
    return Effect.as(Effect.forEach(conversations, add, { discard: true }), tally)
  })

const periodOf = (tally: Tally): Period => ({
  total_usd: roundedCost(tally.usd),
  sessions: tally.sessions.size,
  responses: tally.responses,
  usd_per_response: tally.responses > 0 ? roundedCost(tally.usd / tally.responses) : null,
  kinds: [...groupBy(tally.parts(), ({ kind }) => kind)].map(([kind, parts]) => ({
    kind,
    usd: roundedCost(sumOf(parts, ({ usd }) => usd)),
  })),
})

export interface ProfileRequest {
  readonly selection: Selection
  readonly span?: Span
  /** Also sets what came before this instant beside what came from then on. */
  readonly compareAt?: number
}

/** Where the selected sessions' cost went, and what would have lowered it. */
export const profileOf = Effect.fnUntraced(function* ({
  selection,
  span,
  compareAt,
}: ProfileRequest): Effect.fn.Return<Profile, CorpusFault, Corpus | Prices> {
  const prices = yield* loadPrices
  const conversations = yield* readCatalog(loadConversations(selection, span))
  const { start, end } = span ?? ALL_TIME
  const tally = yield* tallyOf(conversations, prices, { start, end })
  const period = (start: number, end: number) => Effect.map(tallyOf(conversations, prices, { start, end }), periodOf)
  const parts = tally.parts()
  return {
    total_usd: roundedCost(tally.usd),
    sessions: tally.sessions.size,
    responses: tally.responses,
    parts: parts.map(({ kind, key, usd }) => ({ kind, key, usd })),
    cache_rewrites: [...groupBy(tally.rewrites, ({ cause }) => cause)]
      .map(([cause, own]) => ({ cause, count: own.length, usd: roundedCost(sumOf(own, ({ usd }) => usd)) }))
      .sort((a, b) => b.usd - a.usd),
    findings: findingsIn(tally, parts),
    ...(compareAt !== undefined && {
      comparison: {
        at: isoTime(compareAt),
        before: yield* period(start, Math.min(end, compareAt)),
        after: yield* period(Math.max(start, compareAt), end),
      },
    }),
    unpriced_models: [...tally.unpriced].sort(),
    recorded_models: [...tally.recorded].sort(),
    ...(tally.lacking > 0 && { unknown_tokens: kindsIn(tally.lacking) }),
  }
})
