// A server reads a date that names no zone on its caller's calendar.
import * as Context from "effect/Context"
import * as DateTime from "effect/DateTime"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { BadUsage } from "../contract/mod.ts"
import { MINUTE_MS, parseZone, wallClock, type Zone } from "./time.ts"

/** The zone that a caller on another machine named. It stays text until a time is read, since zones are slow to load. */
export class CallerZone extends Context.Reference<CallerZone>()("orlop/CallerZone", {
  defaultValue: (): string | undefined => undefined,
}) {}

export const callerZone: Effect.Effect<Zone, BadUsage> = Effect.flatMap(CallerZone, parseZone)

/** This machine's zone, for another machine: its name or, where `TZ` gives it none, its present offset. */
export const ownZoneName = (now: number): string => {
  const name = new Intl.DateTimeFormat().resolvedOptions().timeZone
  const agrees = (zone: Zone) => wallClock(now, zone).getTime() === wallClock(now, undefined).getTime()
  return name && Either.getOrElse(Either.map(parseZone(name), agrees), () => false)
    ? name
    : DateTime.zoneToString(DateTime.zoneMakeOffset(-new Date(now).getTimezoneOffset() * MINUTE_MS))
}
