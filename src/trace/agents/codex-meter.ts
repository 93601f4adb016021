import { type JsonObject, objectOf, present, textOf, tokensOf } from "../convert/json.ts"
import type { Billed } from "../convert/piece.ts"
import { usageOf } from "./codex-content.ts"

/** The running total as the last `token_count` left it. */
export interface Meter {
  readonly totals: JsonObject
  /** How often the counter has started again, since totals may then repeat. */
  readonly restarts: number
}

const FIELDS = ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]

const stamp = (totals: JsonObject): string => FIELDS.map((field) => tokensOf(totals[field])).join("/")
const size = (totals: JsonObject): number => tokensOf(totals.input_tokens) + tokensOf(totals.output_tokens)

export const billedFor = (key: string, counts: JsonObject, tier: string | null = null): Billed => {
  const { reasoning_output_tokens, total_tokens, cache_write_input_tokens } = counts
  const extra = present({ reasoning_output_tokens, total_tokens, cache_write_input_tokens, service_tier: tier })
  return { key, tier, usage: usageOf(counts), metrics: present({ extra }) }
}

/**
 * Reads a `token_count`. The same event is often written again, so only a change of the total is a response.
 * The total also names the response, which is how a fork's replay is matched with its parent.
 */
export const readMeter = (
  meter: Meter,
  info: JsonObject,
  { session, parent, tier }: { readonly session: string; readonly parent: string | null; readonly tier: string | null },
): { readonly meter: Meter; readonly billed?: Billed } => {
  const totals = objectOf(info.total_token_usage)
  if (size(totals) === 0 || stamp(totals) === stamp(meter.totals)) return { meter }
  const restarted = size(totals) < size(meter.totals)
  const restarts = meter.restarts + Number(restarted)
  const before = restarted ? {} : meter.totals
  const growth = Object.fromEntries(FIELDS.map((field) => [field, tokensOf(totals[field]) - tokensOf(before[field])]))
  const billed = billedFor(`${session}:${stamp(totals)}#${restarts}`, objectOf(info.last_token_usage ?? growth), tier)
  return {
    meter: { totals, restarts },
    billed: { ...billed, parentKey: textOf(parent) && `${parent}:${stamp(totals)}#` },
  }
}
