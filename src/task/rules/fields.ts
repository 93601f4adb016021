import * as Either from "effect/Either"
import type { BadUsage } from "../../contract/mod.ts"
import { isoTime, oneLine, parseTime, unique, type Zone } from "../../platform/mod.ts"
import { INDEFINITELY } from "./task.ts"

/** `a,b` and `a`, `b` are the same list. */
export const namesIn = (given: ReadonlyArray<string>): ReadonlyArray<string> =>
  unique(given.flatMap((names) => names.split(",").map(oneLine)).filter((name) => name !== ""))

export const unixLines = (text: string): string => text.replace(/\r\n?/g, "\n")

/** A body as it is stored, whichever editor saved it. The first line keeps its indent. */
export const tidyBody = (text: string): string =>
  unixLines(text)
    .replace(/^\s*\n/, "")
    .trimEnd()

export const tidyType = (type: string): string => type.trim().toLowerCase()

export const unlessNone = (text: string): string | null => (text.trim().toLowerCase() === "none" ? null : text.trim())

export const parseDeferral = (text: string, now: number, zone: Zone): Either.Either<string | null, BadUsage> => {
  if (unlessNone(text) === null) return Either.right(null)
  if (text.trim().toLowerCase() === "forever") return Either.right(INDEFINITELY)
  return Either.map(parseTime(text, { now, zone, ahead: true }), ({ start }) => isoTime(start))
}
