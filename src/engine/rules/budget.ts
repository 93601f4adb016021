import { DAY_MS, HOUR_MS } from "../../platform/mod.ts"
import type { Budget } from "./records.ts"
import { isRecent } from "./timing.ts"

export interface Spent {
  readonly reason: string
  /** When enough has left the rolling window. */
  readonly until: number
}

const spent = (
  name: keyof Budget,
  limit: number | undefined,
  windowMs: number,
  uses: ReadonlyArray<{ readonly at: number; readonly amount: number }>,
  now: number,
): ReadonlyArray<Spent> => {
  if (limit === undefined) return []
  let total = 0
  const newestFirst = uses.filter(({ at }) => isRecent(at, now, windowMs)).toSorted((a, b) => b.at - a.at)
  const last = newestFirst.find(({ amount }) => {
    total += amount
    return total >= limit
  })
  if (limit > 0 && !last) return []
  return [{ reason: `the budget ${name} (${limit}) is spent`, until: (last?.at ?? now) + windowMs }]
}

export const actionBudgetsSpent = (
  { actions_per_hour = 30, actions_per_entity_per_hour = 6 }: Budget,
  actions: ReadonlyArray<{ readonly at: number; readonly entity_id: string }>,
  entityId: string,
  now: number,
): ReadonlyArray<Spent> => {
  const uses = actions.map((action) => ({ ...action, amount: 1 }))
  const onEntity = uses.filter(({ entity_id }) => entity_id === entityId)
  return [
    ...spent("actions_per_hour", actions_per_hour, HOUR_MS, uses, now),
    ...spent("actions_per_entity_per_hour", actions_per_entity_per_hour, HOUR_MS, onEntity, now),
  ]
}

export const brainBudgetsSpent = (
  { brain_calls_per_day, tokens_per_day }: Budget,
  calls: ReadonlyArray<{ readonly at: number; readonly tokens: number }>,
  now: number,
): ReadonlyArray<Spent> => {
  const each = calls.map(({ at }) => ({ at, amount: 1 }))
  const byTokens = calls.map(({ at, tokens }) => ({ at, amount: tokens }))
  return [
    ...spent("brain_calls_per_day", brain_calls_per_day, DAY_MS, each, now),
    ...spent("tokens_per_day", tokens_per_day, DAY_MS, byTokens, now),
  ]
}
