import { costOf, type PriceList } from "../../model/mod.ts"
import { type JsonObject, objectOf, parseJson, tokensOf } from "../convert/json.ts"
import { tierOf } from "../convert/rows.ts"
import { priceTime, UNKNOWN } from "../usage/sums.ts"
import type { WholeStep } from "./step.ts"

export const usageExtra = (step: WholeStep): JsonObject =>
  objectOf(objectOf(objectOf(parseJson(step.detail ?? "{}")).metrics).extra)

/** What a step cost: zero if it was not billed here, and `undefined` if its model has no price. */
export const stepCost = (step: WholeStep, prices: PriceList): number | undefined => {
  const { prompt_tokens: prompt, model_name: model } = step
  const output = step.completion_tokens ?? 0
  if (prompt === null || step.is_copy || prompt + output === 0) return 0
  const extra = usageExtra(step)
  const rates = prices({ model: model ?? UNKNOWN, prompt, tier: tierOf(extra), at: priceTime(step.ts) })
  const [cache_read, cache_creation] = [step.cached_tokens ?? 0, step.cache_creation ?? 0]
  const cache_creation_1h = tokensOf(objectOf(extra.cache_creation).ephemeral_1h_input_tokens)
  return (
    rates &&
    costOf(rates, {
      input: prompt - cache_read - cache_creation,
      output,
      cache_read,
      cache_creation,
      cache_creation_1h,
    })
  )
}
