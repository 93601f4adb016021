import { HOUR_MS, MINUTE_MS } from "../../platform/mod.ts"
import type { Entry } from "../convert/outline.ts"
import type { Usage } from "../convert/rows.ts"
import type { Response } from "./conversation.ts"
import type { Cause } from "./tally.ts"

export const SHORT_LIFETIME_MS = 5 * MINUTE_MS

/** How long the cache keeps what a response wrote. Providers that bill no writes promise about five minutes too. */
export const lifetimeOf = ({ cache_creation_1h }: Pick<Usage, "cache_creation_1h">): number =>
  cache_creation_1h > 0 ? HOUR_MS : SHORT_LIFETIME_MS

/** Anthropic looks for a cached prefix twenty blocks back, and a call and its result are two. */
const CALLS_PAST_LOOKBACK = 10

interface Miss {
  readonly agent: string
  readonly before: Response
  readonly response: Response
  readonly between: ReadonlyArray<Entry>
  readonly hasExpired: boolean
  readonly openingTokens: number
}

/**
 * Codex records all that it sends after its opening prompt, and only ever adds to that. So if the opening prompt was
 * read from the cache, nothing had changed. Claude Code edits old messages and leaves no record of it.
 */
const wasUnchanged = ({ agent, before, response, openingTokens }: Miss): boolean =>
  agent === "codex" && response.cache_read >= openingTokens && response.prompt >= before.prompt

/** The reason for a rewrite where one is certain, else what was seen just before it. */
export const causeOf = (miss: Miss): Cause => {
  const { before, response, between, hasExpired } = miss
  const saw = (kind: Entry[1], key?: string) =>
    between.some((entry) => entry[1] === kind && (key === undefined || entry[2] === key))
  const used = (...tools: ReadonlyArray<string>) => tools.some((tool) => saw("tool_output", `tool: ${tool}`))
  if (before.model !== response.model) return "model_change"
  if (hasExpired) return "idle"
  if (saw("compaction")) return "compaction"
  if (saw("sign", "resume") || (before.isCopy && !response.isCopy)) return "resume"
  if (saw("sign", "tools_change") || used("ToolSearch", "tool_search", "tool_search_call")) return "tools_change"
  if (saw("sign", "mode_change") || used("EnterPlanMode", "ExitPlanMode")) return "mode_change"
  if (saw("messages", "from people")) return "new_prompt"
  if (saw("messages")) return "agent_message"
  const results = between.filter(([, kind]) => kind === "tool_output").length
  if (results === 0 && saw("harness")) return "new_prompt"
  if (before.searches > 0) return "web_search"
  if (wasUnchanged(miss)) return "provider"
  return results >= CALLS_PAST_LOOKBACK && before.cache_creation > 0 ? "parallel_calls" : "unknown"
}
