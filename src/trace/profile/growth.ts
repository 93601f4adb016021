// Splits the tokens by which a prompt grew among what came into it. The provider's counts give the whole.
import { sumOf } from "../../platform/mod.ts"
import type { Entry } from "../convert/outline.ts"
import type { Response } from "./conversation.ts"
import type { Kind } from "./tally.ts"

export interface Share {
  readonly kind: Kind
  readonly key: string
  readonly tokens: number
}

const CHARACTERS_PER_TOKEN = 4
const CLAUDE_CHARACTERS_PER_TOKEN = 3
/** Even an empty result has its wrapping. */
const WRAPPING_TOKENS = 10
const CARRIED = "carried in the context"
const BASE_PROMPT = "system prompt, tools and the rest"

/** The entries, each with the tokens that its length suggests. */
export const estimated = (
  entries: ReadonlyArray<Entry>,
  charactersPerToken = CHARACTERS_PER_TOKEN,
): ReadonlyArray<Share> => {
  const shares: Array<Share> = []
  for (const [, kind, key, characters] of entries) {
    const tokens = characters / charactersPerToken + WRAPPING_TOKENS
    if (kind !== "sign") shares.push({ kind, key: kind === "output" ? CARRIED : key, tokens })
  }
  return shares
}

export const tokensIn = (shares: ReadonlyArray<Share>): number => sumOf(shares, ({ tokens }) => tokens)

const scaledTo = (shares: ReadonlyArray<Share>, total: number): ReadonlyArray<Share> => {
  const factor = total / tokensIn(shares)
  return shares.map(({ kind, key, tokens }) => ({ kind, key, tokens: tokens * factor }))
}

/** A first prompt is mostly text that no transcript holds, so no count corrects these estimates. */
export const splitOpening = (entries: ReadonlyArray<Entry>, { prompt, model }: Response): ReadonlyArray<Share> => {
  const shares = estimated(entries, model?.includes("claude") ? CLAUDE_CHARACTERS_PER_TOKEN : CHARACTERS_PER_TOKEN)
  const known = Math.min(prompt, tokensIn(shares))
  return [
    { kind: "opening", key: BASE_PROMPT, tokens: prompt - known },
    ...scaledTo(shares, known).map(
      (share): Share => (share.kind === "harness" ? { ...share, kind: "opening" } : share),
    ),
  ]
}

/**
 * `written` is the output count of the response before. It includes reasoning whose text is hidden, but some versions
 * record only a part of it, and a provider may drop reasoning again. So it can only raise the agent's share.
 */
export const splitGrowth = (shares: ReadonlyArray<Share>, growth: number, written: number): ReadonlyArray<Share> => {
  const others = shares.filter(({ kind }) => kind !== "output")
  const [all, ofOthers] = [tokensIn(shares), tokensIn(others)]
  const byLength = all > 0 ? (growth * (all - ofOthers)) / all : 0
  const own = Math.max(byLength, Math.min(written, growth - ofOthers))
  const rest: ReadonlyArray<Share> = others.length > 0 ? others : [{ kind: "other", key: "not attributed", tokens: 1 }]
  return [{ kind: "output", key: CARRIED, tokens: own }, ...scaledTo(rest, Math.max(0, growth - own))]
}
