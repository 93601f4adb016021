// Charges each response's cost to what was in its context. Every dollar goes to exactly one part.
import { costOf, type PriceList, type Rates } from "../../model/mod.ts"
import type { Span } from "../../platform/mod.ts"
import { IS_TOTAL, missingIn } from "../convert/caveats.ts"
import type { Entry } from "../convert/outline.ts"
import { type Charge, chargeOf } from "../rules/charge.ts"
import { causeOf, lifetimeOf, SHORT_LIFETIME_MS } from "./causes.ts"
import { Context } from "./context.ts"
import type { Conversation, Response } from "./conversation.ts"
import { estimated, type Share, splitGrowth, splitOpening, tokensIn } from "./growth.ts"
import { PER_TOKEN, replayCompacting, replayLifetimes, replayShorterOpening } from "./replays.ts"
import type { Part, Tally } from "./tally.ts"

/** Providers cache in blocks, so a smaller miss is only the end of one. */
const SMALLEST_REWRITE = 1024

const USUAL_RATIOS: Rates = {
  input: 1,
  output: 5,
  cache_read: 0.1,
  cache_write: 1.25,
  cache_write_1h: 2,
  web_search: 0,
}

/** A cost that the agent recorded has no rates, so it is spread over the tokens in the usual ratios. */
const ratesOf = (response: Response, { usd, price }: Charge): Rates => {
  if (price) return price.rates
  const factor = usd / (costOf(USUAL_RATIOS, response) || Number.POSITIVE_INFINITY)
  const { input, output, cache_read, cache_write, cache_write_1h } = USUAL_RATIOS
  return {
    ...{ input: input * factor, output: output * factor, cache_read: cache_read * factor },
    ...{ cache_write: cache_write * factor, cache_write_1h: cache_write_1h * factor, web_search: 0 },
  }
}

const asidePart = (tally: Tally, { aside }: Response, { subagentType }: Conversation): Part => {
  if (aside === "subagent") return tally.part("subagents", subagentType ?? "subagent")
  if (aside === "compaction") return tally.part("compaction", "request")
  if (aside === "lumped") return tally.part("other", "not recorded by request")
  return tally.part("other", aside === "inner" ? "advisors and declined attempts" : "requests without a transcript")
}

/** A file in the session's folder goes by that folder's name and its path from there, however it was asked for. */
const keyShortener = (cwd: string | null): ((key: string) => string) => {
  const name = cwd?.split(/[\\/]/).at(-1)
  if (!name) return (key) => key
  const inside = `file: ${cwd}`
  return (key) => {
    if (!key.startsWith("file: ")) return key
    if (key.startsWith(inside) && /[\\/]/.test(key.charAt(inside.length)))
      return `file: ${name}${key.slice(inside.length)}`
    return /^file: (?:[\\/~]|\w:)/.test(key) ? key : `file: ${name}/${key.replace(/^file: (?:\.\/)?/, "")}`
  }
}

/** Makes room in the context for what came between two responses, and says what that was. */
const nextShares = (
  context: Context,
  between: ReadonlyArray<Entry>,
  before: Response | undefined,
  response: Response,
): ReadonlyArray<Share> => {
  const { prompt } = response
  const summaryAt = between.findLastIndex(([, kind]) => kind === "compaction")
  const entries = summaryAt > 0 ? between.slice(summaryAt) : between
  if (!before) return splitOpening(entries, response)
  const shares = estimated(entries)
  if (summaryAt >= 0) context.shrinkTo(context.openingTokens())
  // Where the prompt shrank, only their length tells the size of the new things.
  if (prompt < context.tokens) context.shrinkTo(Math.max(0, prompt - tokensIn(shares)))
  return splitGrowth(shares, prompt - context.tokens, summaryAt >= 0 ? 0 : before.output)
}

/** Adds a conversation's responses within the span to the tally. Earlier ones still tell what the context held. */
export const attribute = (tally: Tally, conversation: Conversation, prices: PriceList, span: Span): void => {
  const { session, agent, responses, outline } = conversation
  const context = new Context()
  const shorten = keyShortener(conversation.cwd)
  const billsWrites = responses.some(({ cache_creation, aside }) => cache_creation > 0 && !aside)
  const cachesUnasked = !billsWrites && responses.some(({ cache_read, aside }) => cache_read > 0 && !aside)
  let before: Response | undefined
  let [read, lifetimeMs, opening, dropped] = [0, SHORT_LIFETIME_MS, 0, 0]

  for (const response of responses) {
    const { at, prompt, cache_read } = response
    const isCounted = !response.isCopy && (at ?? 0) >= span.start && (at ?? 0) < span.end
    const charge = isCounted ? chargeOf(response, prices) : undefined
    if (charge) {
      tally.usd += charge.usd
      if (!((response.caveats ?? 0) & IS_TOTAL)) tally.responses++
      tally.lacking |= missingIn(response.caveats)
      tally.sessions.add(session)
      if (charge.unpriced) tally.unpriced.add(charge.unpriced)
      if (charge.recorded) tally.recorded.add(charge.recorded)
    }
    const note = (part: Part, tokens: number): Part => {
      if (!charge || tokens <= 0) return part
      part.count++
      part.tokens += tokens
      if (tokens > (part.largest?.tokens ?? 0)) part.largest = { session, tokens }
      return part
    }
    if (response.aside || prompt === 0) {
      const part = response.aside ? asidePart(tally, response, conversation) : tally.part("output", "written")
      note(part, prompt + response.output).usd += charge?.usd ?? 0
      continue
    }

    const from = read
    while ((outline[read]?.[0] ?? Number.POSITIVE_INFINITY) <= response.seq) read++
    const between = outline.slice(from, read)
    const shares = nextShares(context, between, before, response)
    const carried = context.tokens
    for (const { kind, key, tokens } of shares) context.add(note(tally.part(kind, shorten(key)), tokens), tokens)
    // Fractions of tokens must not drift from the provider's count.
    context.tokens = prompt
    if (!before) opening = context.openingTokens()
    else if (prompt < before.prompt) dropped = Math.max(0, dropped - (before.prompt - prompt))

    if (charge) {
      const rates = ratesOf(response, charge)
      const uncached = prompt - cache_read
      const written = response.output * rates.output * PER_TOKEN
      const ofTokens = costOf(rates, response)
      // What a token that was not read from the cache cost above one that was.
      const premium = uncached > 0 ? (ofTokens - written - prompt * rates.cache_read * PER_TOKEN) / uncached : 0
      const cached = !before ? 0 : cachesUnasked ? before.prompt : before.cache_read + before.cache_creation
      const missed = Math.round(Math.min(cached, carried)) - cache_read
      const rewritten = missed >= SMALLEST_REWRITE && premium > 0 ? missed : 0
      const idleMs = at !== null && typeof before?.at === "number" ? at - before.at : null
      const hasExpired = (idleMs ?? 0) > lifetimeMs
      const cause =
        before && rewritten > 0
          ? causeOf({ agent, before, response, between, hasExpired, openingTokens: opening })
          : undefined

      context.chargeAll(rates.cache_read * PER_TOKEN)
      context.chargeLast(uncached - rewritten, premium)
      note(tally.part("output", "written"), response.output).usd += written
      if (response.searches > 0) tally.part("other", "web searches").usd += charge.usd - ofTokens
      if (cause) {
        note(tally.part("cache_rewrite", cause), rewritten).usd += rewritten * premium
        tally.rewrites.push({ session, at, cause, tokens: rewritten, usd: rewritten * premium, idleMs })
      }
      if (charge.price) {
        const expired = cause === "idle" ? rewritten : 0
        const turn = { session, response, rates, idleMs: idleMs ?? 0, lifetimeMs, rewritten, expired }
        if (agent === "claude-code") replayLifetimes(tally.savings, turn)
        replayShorterOpening(tally.savings, turn, opening, premium)
        dropped = replayCompacting(tally.savings, turn, opening, dropped)
      }
    }
    if (response.cache_creation > 0) lifetimeMs = lifetimeOf(response)
    before = response
  }
  context.collect()
}
