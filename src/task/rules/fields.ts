import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { type BadUsage, marked, textUpTo, wholeNumber } from "../../contract/mod.ts"
import { isoTime, oneLine, parseTime, stripControls, unique, type Zone } from "../../platform/mod.ts"
import { INDEFINITELY } from "./task.ts"

// What callers may write into a task, from a command line or a plan.

export const LONGEST_TEXT = 200_000

export const Name = textUpTo(200).pipe(Schema.filter((name) => !/\p{Cc}/u.test(name) || "must be one plain line"))
export const Line = textUpTo(2000)
export const Prose = textUpTo(LONGEST_TEXT, Schema.String)
export const Priority = wholeNumber(0, 4)
export const Index = wholeNumber(0)

/** What a person is shown before trusting a command must be all that runs. */
export const ShellCommand = marked("exact", Line).pipe(
  Schema.filter((text) => stripControls(text) === text || "must not hold control characters"),
)

/** A field of a file, where null is as good as absent. */
export const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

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
  return Either.map(parseTime(text, { now, zone, isDeadline: true }), ({ start }) => isoTime(start))
}
