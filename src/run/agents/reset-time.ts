// When a provider's limit ends, in each of the ways that agents word it.
import * as Either from "effect/Either"
import { DAY_MS, fromWallClock, HOUR_MS, MINUTE_MS, parseZone, sumOf, wallClock } from "../../platform/mod.ts"

const EPOCH_SECONDS = /\|(\d{10})\b/
const IN_UTC = /\b(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/
const AFTER = /\b(?:again in|retry in|resets? (?:in|after)) ((?:[\d.]+ ?[a-z]+,? ?)+)/i
/** `resets 1pm (UTC)`, `resets Jan 5 at 9pm (…)`, `again at Jan 3rd, 2027 10:05 AM`. With no zone, it is this machine's. */
const ON_A_CLOCK =
  /\b(?:resets|again)(?: at)? (?:(?<month>[a-z]{3})[a-z]* (?<day>\d\d?)[a-z]*,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap])m(?: \((?<zone>[^)]+)\))?/i

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ")
const UNIT_MS = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: 1000 }

/** A time that passed this long ago at most is the one that was meant, and not the same time tomorrow. */
const JUST_PASSED_MS = 10 * MINUTE_MS

const lengthOf = (terms: string): number =>
  sumOf(terms.toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g), ([, amount, unit = ""]) => {
    const [, ms = 0] = Object.entries(UNIT_MS).find(([letter]) => unit.startsWith(letter)) ?? []
    return Number(amount) * (/^(?:ms|milli)/.test(unit) ? 1 : ms)
  })

/** The next time that the clock, and the calendar if a day is named, reads so. */
const onClock = ({ month, day, year, hour, minute, half, zone: name }: Partial<Record<string, string>>, now: number) =>
  Either.map(parseZone(name), (zone) => {
    const today = wallClock(now, zone)
    const time = [(Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0), Number(minute ?? 0)] as const
    const walls = [0, 1].map((ahead) =>
      month === undefined
        ? Date.UTC(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + ahead, ...time)
        : Date.UTC(
            Number(year ?? today.getUTCFullYear() + ahead),
            MONTHS.indexOf(month.toLowerCase()),
            Number(day),
            ...time,
          ),
    )
    return walls.map((wall) => fromWallClock(wall, zone)).find((instant) => instant > now - JUST_PASSED_MS)
  })

export const resetTimeIn = (message: string, now: number): number | undefined => {
  const [seconds, utc, after, clock] = [EPOCH_SECONDS, IN_UTC, AFTER, ON_A_CLOCK].map((form) => form.exec(message))
  if (seconds) return Number(seconds[1]) * 1000
  if (utc) return Date.parse(`${utc[1]}T${utc[2]}Z`)
  if (after) return now + lengthOf(after[1] ?? "")
  return clock?.groups && Either.getOrUndefined(onClock(clock.groups, now))
}
