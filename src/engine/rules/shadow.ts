import { MINUTE_MS } from "../../platform/mod.ts"
import type { Verdict } from "./condition.ts"
import type { Shadow } from "./records.ts"

/** One shadow is scored for the same entity and parameters in this time. */
export const SHADOW_SPACING_MS = 30 * MINUTE_MS
const SCORING_MS = 45 * MINUTE_MS

/** Whether the world did what the engine would have done. The opposite is a value that moves further away. */
export const scoreShadow = (shadow: Shadow, { truth, gap }: Verdict, aided: boolean, now: number): Shadow["state"] => {
  if (now - Date.parse(shadow.created_at) > SCORING_MS) return "unanswered"
  if (aided) return "aided"
  if (truth === true) return "agreed"
  return gap !== undefined && shadow.gap !== null && gap > shadow.gap ? "contradicted" : "open"
}
