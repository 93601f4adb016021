import { DAY_MS, dateIn, HOUR_MS, isoTime, type Zone } from "../../platform/mod.ts"
import { SLOT_MS, type Slice } from "../usage/slices.ts"
import { UNKNOWN } from "./charge.ts"

type Period = "day" | "week" | "month"

const mondayOf = (date: string): string => {
  const midnight = Date.parse(date)
  return isoTime(midnight - ((new Date(midnight).getUTCDay() + 6) % 7) * DAY_MS).slice(0, 10)
}

/** Names the day, the week by its Monday, or the month that a slice falls in, on the zone's calendar. */
export const periodKey = (period: Period, zone: Zone): ((slice: Pick<Slice, "at">) => string) => {
  // Converting to a named zone is slow, and many slices share a quarter of an hour.
  const keys = new Map<number, string>()
  const keyAt = (at: number) => {
    const date = dateIn(at, zone)
    return period === "day" ? date : period === "week" ? mondayOf(date) : date.slice(0, 7)
  }
  return ({ at }) => {
    if (at === null) return UNKNOWN
    const slot = Math.floor(at / SLOT_MS)
    const key = keys.get(slot) ?? keyAt(at)
    keys.set(slot, key)
    return key
  }
}

export const BLOCK_MS = 5 * HOUR_MS

/** Names the five-hour window that a slice falls in. A window opens on the hour of the first use after the last one. */
export const blockKey = (slices: ReadonlyArray<Pick<Slice, "at">>): ((slice: Pick<Slice, "at">) => string) => {
  const hours = new Set(slices.flatMap(({ at }) => (at === null ? [] : [Math.floor(at / HOUR_MS) * HOUR_MS])))
  const keys = new Map<number, string>()
  let start = Number.NEGATIVE_INFINITY
  for (const hour of [...hours].sort((a, b) => a - b)) {
    if (hour >= start + BLOCK_MS) start = hour
    keys.set(hour, isoTime(start))
  }
  return ({ at }) => (at === null ? undefined : keys.get(Math.floor(at / HOUR_MS) * HOUR_MS)) ?? UNKNOWN
}
