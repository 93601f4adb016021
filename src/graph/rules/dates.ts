// A clock can be wrong. What a write dated by its own clock has happened, even if that date is still to come.
import type { Claim } from "./model.ts"

/** When a claim began, seen from `now`. Only a start that its writer put in the future lies there. */
export const startOf = ({ valid_at, created_at, observed_at }: Claim, now: string): string =>
  valid_at > now && (valid_at <= created_at || valid_at <= observed_at) ? now : valid_at

/** When a claim ends, seen from `now`. Only an end that its writer put in the future lies there. */
export const endOf = ({ invalid_at, expired_at }: Claim, now: string): string | null =>
  invalid_at !== null && invalid_at > now && expired_at !== null && invalid_at <= expired_at ? now : invalid_at

export const isOver = (claim: Claim, now: string): boolean => {
  const end = endOf(claim, now)
  return end !== null && end <= now
}
