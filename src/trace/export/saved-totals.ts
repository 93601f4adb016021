// For files that are read alone, what `corpus/cost-states.ts` does in the catalog.
import type { Facts } from "../convert/facts.ts"
import type { ResponseRow } from "../convert/rows.ts"
import { isInTotals, reconcile } from "../rules/reconcile.ts"
import type { From } from "./session.ts"
import type { BilledResponse } from "./step.ts"

/** Gives responses their part of the cost that the agent saved, and finds the requests that only its totals tell of. */
export const withSavedTotals = (
  responses: ReadonlyArray<From<ResponseRow>>,
  { cost_states: states = [], forked_from }: Facts,
): { readonly responses: ReadonlyArray<From<ResponseRow>>; readonly stepless: ReadonlyArray<BilledResponse> } => {
  const isCopy = ({ is_foreign, is_sidechain }: ResponseRow) => is_foreign && !is_sidechain
  const counted = responses
    .filter((row) => !isCopy(row) && isInTotals(row.key))
    .flatMap((row) => (row.ts === null || row.model === null ? [] : { ...row, ts: row.ts, model: row.model, row }))
    .sort((a, b) => a.ts - b.ts)
  // A fork's totals start from its parent's, which is not here.
  const { unrecorded, dollars } = reconcile(forked_from || responses.some(isCopy) ? "unknown" : [], states, counted)
  const shares = new Map(counted.map((each) => [each.row, dollars.get(each)]))
  return {
    responses: responses.map((row) => ({ ...row, recorded_usd: shares.get(row) ?? row.recorded_usd })),
    stepless: unrecorded.map((request, at) => {
      const { state, ...counts } = request
      return { ...counts, seq: -1 - at, ts: state.at, recorded_usd: dollars.get(request) ?? null }
    }),
  }
}
