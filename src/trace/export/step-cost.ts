import type { PriceList } from "../../model/mod.ts"
import { type Charge, chargeOf } from "../rules/charge.ts"
import type { BilledResponse, WholeStep } from "./step.ts"

export const promptOf = ({ input, cache_read, cache_creation }: BilledResponse): number =>
  input + cache_read + cache_creation

export const responseCharge = (response: BilledResponse, prices: PriceList): Charge =>
  chargeOf({ ...response, at: response.ts, prompt: promptOf(response) }, prices)

/** What a step was charged: nothing if it was not billed here. */
export const stepCharge = ({ response, is_copy }: WholeStep, prices: PriceList): Charge =>
  response && !is_copy ? responseCharge(response, prices) : { usd: 0 }

/** What a step cost, or `undefined` if any of that is not known. */
export const stepCost = (step: WholeStep, prices: PriceList): number | undefined => {
  const { usd, unpriced } = stepCharge(step, prices)
  return unpriced === undefined ? usd : undefined
}
