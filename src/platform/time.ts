import * as Clock from "effect/Clock"
import * as DateTime from "effect/DateTime"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { BadUsage } from "../contract/mod.ts"

export const MINUTE_MS = 60_000
export const HOUR_MS = 60 * MINUTE_MS
export const DAY_MS = 24 * HOUR_MS

const UNITS: ReadonlyArray<readonly [RegExp, number]> = [
  [/^s(ec(ond)?s?)?$/, 1000],
  [/^m(in(ute)?s?)?$/, MINUTE_MS],
  [/^(h|hrs?|hours?)$/, HOUR_MS],
  [/^d(ays?)?$/, DAY_MS],
  [/^w(eeks?)?$/, 7 * DAY_MS],
]
export const LONGEST_DURATION_MS = 200 * 366 * DAY_MS

/** Milliseconds in `45m`, `1h30m` or `7 days`. */
export const parseDuration = (text: string): Either.Either<number, BadUsage> => {
  const spelled = text.trim().toLowerCase()
  const terms = spelled.length > 64 ? [] : [...spelled.matchAll(/(\d+(?:\.\d+)?) *([a-z]+) */g)]
  const total = terms.reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN),
    0,
  )
  return terms.length > 0 && terms.map(([term]) => term).join("") === spelled && total <= LONGEST_DURATION_MS
    ? Either.right(Math.round(total))
    : Either.left(new BadUsage({ message: `"${text}" is not a duration; write it as 90s, 45m, 2h, 7d or 4w` }))
}

/** As `parseDuration`, for a flag that says how long something lasts. */
export const parseLifetime = (flag: string, text: string): Either.Either<number, BadUsage> =>
  Either.filterOrLeft(
    parseDuration(text),
    (ms) => ms > 0,
    () => new BadUsage({ message: `${flag} must be longer than 0` }),
  )

/** The stretch of time that a spelling names, `start` included and `end` not: a whole day for a date. */
export interface Span {
  readonly start: number
  readonly end: number
}

/** An IANA name or an offset; `undefined` is the machine's own zone. */
export type Zone = DateTime.TimeZone | undefined

export const parseZone = (text: string | undefined): Either.Either<Zone, BadUsage> =>
  text === undefined
    ? Either.right(undefined)
    : Either.fromOption(
        DateTime.zoneFromString(text.trim()),
        () => new BadUsage({ message: `"${text}" is not a time zone; use a name such as UTC or Europe/Paris` }),
      )

/** The instant shifted so that its UTC fields read as the zone's wall clock. */
export const wallClock = (instant: number, zone: Zone): Date =>
  zone === undefined
    ? new Date(instant - new Date(instant).getTimezoneOffset() * MINUTE_MS)
    : DateTime.toDate(DateTime.setZone(DateTime.unsafeMake(instant), zone))

export const fromWallClock = (wall: number, zone: Zone): number =>
  zone === undefined
    ? new Date(new Date(wall).toISOString().slice(0, -1)).getTime()
    : DateTime.unsafeMakeZoned(wall, { timeZone: zone, adjustForTimeZone: true }).epochMillis

export const isoTime = (instant: number): string => new Date(instant).toISOString()

export const isoNow: Effect.Effect<string> = /* @__PURE__ */ Effect.map(Clock.currentTimeMillis, isoTime)

/** `2026-05-31`, on the zone's calendar. */
export const dateIn = (instant: number, zone: Zone): string => wallClock(instant, zone).toISOString().slice(0, 10)

/** `2026-05-31 14:05`, on the zone's clock. */
export const minuteIn = (instant: number, zone: Zone): string =>
  wallClock(instant, zone).toISOString().slice(0, 16).replace("T", " ")

/** A stored time, as `minuteIn` gives it for this machine. */
export const localTime = (iso: string): string => minuteIn(Date.parse(iso), undefined)

const MONTHS = "january february march april may june july august september october november december".split(" ")
const monthNumber = (name = ""): number => MONTHS.findIndex((month) => name.length > 2 && month.startsWith(name)) + 1

/** The wall-clock midnights that a date could mean: two when day and month could be swapped. */
const readings = (text: string): ReadonlyArray<number> => {
  const [a = "", b = "", c = "", ...rest] = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.split(/[-/., ]+/)
  const number = (part: string) => (/^\d+(st|nd|rd|th)?$/.test(part) ? Number.parseInt(part, 10) : Number.NaN)
  const month = (part: string) => monthNumber(part) || number(part)
  const orders: ReadonlyArray<readonly [number, number, number]> = /^\d{4}$/.test(a)
    ? [[number(a), month(b), number(c)]]
    : [
        [number(c), month(b), number(a)],
        [number(c), month(a), number(b)],
      ]
  const valid = orders.flatMap(([year, monthOfYear, day]) => {
    const date = new Date(Date.UTC(year, monthOfYear - 1, day))
    return year >= 1000 && year < 9999 && date.getUTCMonth() === monthOfYear - 1 && date.getUTCDate() === day
      ? [date.getTime()]
      : []
  })
  return rest.length > 0 ? [] : [...new Set(valid)]
}

const CLOCK = /[t ] ?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(z|utc|[+-][01]\d(?::?[0-5]\d)?)?$/

const offsetZone = (offset: string): DateTime.TimeZone => {
  const digits = offset.replace(/\D/g, "").padEnd(4, "0")
  const size = Number(digits.slice(0, 2)) * HOUR_MS + Number(digits.slice(2)) * MINUTE_MS
  return DateTime.zoneMakeOffset(offset.startsWith("-") ? -size : size)
}

/**
 * Reads a time as people type it: ISO 8601, `20260531`, `31 May 2026`, `2026-05`, `today`, or a duration,
 * which counts back from `now` (or forward, for a deadline).
 */
export const parseTime = (
  text: string,
  { now, zone, isDeadline = false }: { readonly now: number; readonly zone?: Zone; readonly isDeadline?: boolean },
): Either.Either<Span, BadUsage> => {
  const spelled = text.trim().toLowerCase().slice(0, 100)
  const instant = (at: number) => Either.right({ start: at, end: at + 1 })
  const between = (from: number, to: number) =>
    Either.right({ start: fromWallClock(from, zone), end: fromWallClock(to, zone) })

  if (spelled === "now") return instant(now)
  const dayOffset = ["yesterday", "today", "tomorrow"].indexOf(spelled) - 1
  if (dayOffset >= -1) {
    const midnight = Date.parse(dateIn(now, zone)) + dayOffset * DAY_MS
    return between(midnight, midnight + DAY_MS)
  }
  // An import reads dates by the thousand, and each refusal of one as a duration would cost a stack trace.
  const duration = /^\d{4}-/.test(spelled)
    ? Option.none()
    : Either.getRight(parseDuration(spelled.replace(/ ago$/, "")))
  if (Option.isSome(duration)) return instant(now + (isDeadline && !spelled.endsWith("ago") ? 1 : -1) * duration.value)
  const [, year, month] = /^([1-8]\d{3})[-/](0?[1-9]|1[0-2])$/.exec(spelled) ?? []
  if (year) return between(Date.UTC(Number(year), Number(month) - 1), Date.UTC(Number(year), Number(month)))

  const clock = CLOCK.exec(spelled)
  const [day, otherDay] = readings(spelled.slice(0, clock?.index).replace(/[, ]+$/, ""))
  if (day === undefined) {
    const message = `"${text}" is not a date; write it as 2026-05-31, 2026-05-31T14:00Z, today or 7d`
    return Either.left(new BadUsage({ message }))
  }
  if (otherDay !== undefined) {
    const [one, other] = [day, otherDay].map((reading) => isoTime(reading).slice(0, 10))
    return Either.left(new BadUsage({ message: `"${text}" could be ${one} or ${other}; write the one you mean` }))
  }
  if (!clock) return between(day, day + DAY_MS)
  const [, hours, minutes, seconds = "0", offset] = clock
  const wall = day + Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Math.round(Number(seconds) * 1000)
  return instant(fromWallClock(wall, offset ? offsetZone(offset) : zone))
}

/** `--since` and `--until` as one span. Both ends take in the whole day that they name. */
export const parseRange = (
  { since, until }: { readonly since?: string; readonly until?: string },
  context: { readonly now: number; readonly zone?: Zone },
): Either.Either<Span, BadUsage> =>
  Either.gen(function* () {
    const start = since === undefined ? Number.MIN_SAFE_INTEGER : (yield* parseTime(since, context)).start
    const end = until === undefined ? Number.MAX_SAFE_INTEGER : (yield* parseTime(until, context)).end
    if (start < end) return { start, end }
    return yield* Either.left(new BadUsage({ message: `--since ${since} is after --until ${until}` }))
  })
