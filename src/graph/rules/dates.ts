// A clock can be wrong. What a write dated by its own clock has happened, even if that date is still to come.

import { counted, DAY_MS } from "../../platform/mod.ts"
import { type Claim, topicOf } from "./model.ts"
import { entityTypes, typeOf } from "./ontology.ts"

/** Why a live claim may no longer hold, if there is cause to think so. An event that happened stays true. */
export const staleness = (claim: Claim, now: string): string | undefined => {
  if (claim.valid_until !== null && claim.valid_until <= now)
    return `declared to end on ${claim.valid_until.slice(0, 10)}`
  if (claim.properties.freshness === "stale" || claim.properties.sync_status === "stale") return "marked stale"
  const type = typeOf(topicOf(claim))
  const { freshDays } = entityTypes[type]
  const age = (Date.parse(now) - Date.parse(claim.observed_at)) / DAY_MS
  return age > freshDays && claim.truth !== "timeline_event"
    ? `last observed ${counted(Math.floor(age), "day")} ago; a ${type} stays fresh for ${freshDays}`
    : undefined
}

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
