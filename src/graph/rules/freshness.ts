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
