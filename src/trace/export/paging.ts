// A long session, one page at a time. Pure rules.
import * as Schema from "effect/Schema"
import type { PriceList } from "../../model/mod.ts"
import type { WholeSession } from "./session.ts"
import type { WholeStep } from "./step.ts"
import { responseCharge, stepCharge } from "./step.ts"

/** Where a page stands in its session. */
export const Paging = Schema.Struct({
  page: Schema.Int,
  pages: Schema.Int,
  /** The step that was asked for, if the session has it. */
  found: Schema.NullOr(Schema.Int),
  failed_steps: Schema.Array(Schema.Int),
  /** What the whole session had cost after each of its steps, the first at index 0. */
  running_cost_usd: Schema.Array(Schema.Number),
})
export type Paging = typeof Paging.Type

export const hasFailure = ({ results }: WholeStep): boolean => results.some(({ is_error }) => is_error)

const isNamedBy = (name: string) => (step: WholeStep) =>
  String(step.step_id) === name || step.uuid === name || step.calls.some(({ tool_use_id }) => tool_use_id === name)

type Billed = Pick<WholeSession, "steps" | "stepless">

/** A request that has no step is added at the last step before it. */
const runningCost = ({ steps, stepless }: Billed, prices: PriceList): ReadonlyArray<number> => {
  const costs = steps.map((step) => stepCharge(step, prices).usd)
  for (const request of steps.length > 0 ? stepless : []) {
    const at = Math.max(
      0,
      steps.findLastIndex(({ ts }) => (ts ?? 0) <= (request.ts ?? 0)),
    )
    costs[at] = (costs[at] ?? 0) + responseCharge(request, prices).usd
  }
  let sum = 0
  return costs.map((cost) => {
    sum += cost
    return Math.round(sum * 1e6) / 1e6
  })
}

interface Wanted {
  readonly limit: number
  readonly page: number | undefined
  readonly at: string | undefined
}

/** One page of the `matching` steps. A page past the end is the last. */
export const pageOf = (
  whole: Billed,
  matching: ReadonlyArray<WholeStep>,
  { limit, at, ...wanted }: Wanted,
  prices: PriceList,
): { readonly steps: ReadonlyArray<WholeStep>; readonly paging: Paging } => {
  const place = at === undefined ? -1 : matching.findIndex(isNamedBy(at))
  const pages = Math.max(1, Math.ceil(matching.length / limit))
  const page = Math.min(pages, place >= 0 ? Math.floor(place / limit) + 1 : (wanted.page ?? 1))
  return {
    steps: matching.slice((page - 1) * limit, page * limit),
    paging: {
      page,
      pages,
      found: matching[place]?.step_id ?? null,
      failed_steps: whole.steps.filter(hasFailure).map(({ step_id }) => step_id),
      running_cost_usd: runningCost(whole, prices),
    },
  }
}
