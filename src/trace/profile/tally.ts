import { roundedCost } from "../rules/charge.ts"

export const KINDS = [
  ...["opening", "tool_output", "messages", "output", "harness"],
  ...["subagents", "compaction", "cache_rewrite", "other"],
] as const
export type Kind = (typeof KINDS)[number]

export const CAUSES = [
  ...["idle", "model_change", "tools_change", "mode_change", "resume", "compaction"],
  ...["new_prompt", "agent_message", "parallel_calls", "web_search", "provider", "unknown"],
] as const
export type Cause = (typeof CAUSES)[number]

export interface Part {
  readonly kind: Kind
  readonly key: string
  usd: number
  /** How often it entered a context, and with how many tokens in all. */
  count: number
  tokens: number
  /** Where it was largest. */
  largest: { readonly session: string; readonly tokens: number } | undefined
}

/** Tokens that the cache had held, and that a response paid for again. */
export interface Rewrite {
  readonly session: string
  readonly at: number | null
  readonly cause: Cause
  readonly tokens: number
  /** What they cost above the price of reading them. */
  readonly usd: number
  readonly idleMs: number | null
}

/** What the same requests would have saved, under another setting. A loss is negative. */
export interface Savings {
  fiveMinutes: number
  /** The pauses that an hour's cache outlived, and five minutes' would not. */
  pausesSurvived: number
  oneHour: number
  pausesLost: number
  compacting: number
  compactions: number
  shorterOpening: number
  /** Their tokens, by session. */
  readonly largeOpenings: Map<string, number>
}

/** Where the cost of some conversations went. */
export class Tally {
  readonly rewrites: Array<Rewrite> = []
  readonly sessions = new Set<string>()
  readonly unpriced = new Set<string>()
  readonly recorded = new Set<string>()
  readonly savings: Savings = {
    ...{ fiveMinutes: 0, pausesSurvived: 0, oneHour: 0, pausesLost: 0, compacting: 0, compactions: 0 },
    ...{ shorterOpening: 0, largeOpenings: new Map() },
  }
  usd = 0
  responses = 0
  /** The counts that some responses lack, as bits. */
  lacking = 0
  private readonly byKind = new Map<Kind, Map<string, Part>>()

  part(kind: Kind, key: string): Part {
    const parts = this.byKind.get(kind) ?? new Map<string, Part>()
    const known = parts.get(key)
    if (known) return known
    const part = { kind, key, usd: 0, count: 0, tokens: 0, largest: undefined }
    this.byKind.set(kind, parts.set(key, part))
    return part
  }

  /** Those that cost anything, costliest first. */
  parts(): ReadonlyArray<Part> {
    return [...this.byKind.values()]
      .flatMap((parts) => [...parts.values()])
      .map((part) => ({ ...part, usd: roundedCost(part.usd) }))
      .filter(({ usd }) => usd !== 0)
      .sort((a, b) => b.usd - a.usd || (a.kind + a.key < b.kind + b.key ? -1 : 1))
  }
}
