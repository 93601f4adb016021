import { type JsonObject, objectOf, present, tokensOf } from "../../../platform/mod.ts"
import { ranLocally } from "../../convert/local-models.ts"
import type { Billed } from "../../convert/piece.ts"

/** What a response was billed, but for its key. Nothing if it has used no tokens: it failed, or is still under way. */
export const chargeOf = (info: JsonObject): Omit<Billed, "key"> | undefined => {
  const tokens = objectOf(info.tokens)
  const cache = objectOf(tokens.cache)
  const [input, output, reasoning] = [tokensOf(tokens.input), tokensOf(tokens.output), tokensOf(tokens.reasoning)]
  const [cache_read, cache_creation] = [tokensOf(cache.read), tokensOf(cache.write)]
  const sum = input + output + reasoning + cache_read + cache_creation
  if (sum === 0) return undefined
  // Older versions count reasoning as part of the output, and newer ones beside it.
  const isReasoningApart = info.isReasoningApart === true || tokensOf(tokens.total) === sum || reasoning > output
  return {
    tier: ranLocally(String(info.providerID), String(info.modelID)) ? "local" : null,
    usage: {
      input,
      output: output + (isReasoningApart ? reasoning : 0),
      cache_read,
      cache_creation,
      cache_creation_1h: 0,
    },
    // It writes 0 for a model that it has no price for.
    recordedUsd: typeof info.cost === "number" && info.cost > 0 ? info.cost : null,
    metrics: present({ extra: present({ reasoning_output_tokens: tokens.reasoning }) }),
  }
}
