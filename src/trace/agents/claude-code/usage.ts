// What Claude Code's records say was billed.

import { instantOf, type JsonObject, objectOf, objectsOf, present, tokensOf } from "../../../platform/mod.ts"
import type { CostState, ModelTotals } from "../../convert/facts.ts"
import type { Billed } from "../../convert/piece.ts"
import { dollarsOf, regionOf, searchesOf, tierOf } from "../../convert/rows.ts"

export const billedFor = (key: string, usage: JsonObject): Billed => {
  const { input_tokens, output_tokens, ...extra } = usage
  const oneHour = tokensOf(objectOf(usage.cache_creation).ephemeral_1h_input_tokens)
  return {
    key,
    tier: tierOf(usage),
    region: regionOf(usage),
    searches: searchesOf(usage),
    usage: {
      input: tokensOf(input_tokens),
      output: tokensOf(output_tokens),
      cache_read: tokensOf(usage.cache_read_input_tokens),
      cache_creation: Math.max(tokensOf(usage.cache_creation_input_tokens), oneHour),
      cache_creation_1h: oneHour,
    },
    metrics: present({ extra: present(extra) }),
  }
}

/** The model calls inside a response that its own counts leave out: an advisor's, a compaction, a declined attempt. */
export const separateIterations = (usage: JsonObject, model: string | null): ReadonlyArray<JsonObject> => {
  const iterations = objectsOf(usage.iterations)
  const fellBack = iterations.some(({ type }) => type === "fallback_message")
  const separate = iterations.filter(({ type = "message", model: own = model, output_tokens }) => {
    if (type !== "message") return type !== "fallback_message"
    // An attempt that was declined before any output is free.
    return fellBack && own !== model && tokensOf(output_tokens) > 0
  })
  const { service_tier, speed, inference_geo } = usage
  // Fast mode is of the response's own model.
  return separate.map((iteration) => ({
    ...present({ service_tier, inference_geo, speed: (iteration.model ?? model) === model ? speed : undefined }),
    ...iteration,
  }))
}

const totalsOf = (model: string, counts: JsonObject, mayBeGuess: boolean): ModelTotals => ({
  model,
  input: tokensOf(counts.inputTokens),
  output: tokensOf(counts.outputTokens),
  cache_read: tokensOf(counts.cacheReadInputTokens),
  cache_creation: tokensOf(counts.cacheCreationInputTokens),
  cache_creation_1h: tokensOf(counts.cacheCreationEphemeral1hInputTokens),
  searches: tokensOf(counts.webSearchRequests),
  // Claude Code prices a model that it does not know as one of its own, which says nothing about another maker's.
  usd: mayBeGuess && !/claude/i.test(model) ? null : dollarsOf(counts.costUSD),
})

/** The running totals in a `cost-state` record. */
export const countersIn = (record: JsonObject): Pick<CostState, "started" | "totals"> => ({
  started: instantOf(record.startTime),
  totals: Object.entries(objectOf(record.modelUsage)).map(([model, counts]) =>
    totalsOf(model, objectOf(counts), record.hasUnknownModelCost === true),
  ),
})
