import * as DateTime from "effect/DateTime"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { issueLine, plainIssues } from "../../contract/mod.ts"
import { isoTime, parseTime, StringOrNull, truncate } from "../../platform/mod.ts"
import { InvalidImport } from "../errors.ts"
import { foldId } from "../rules/task.ts"

/** A record, and where it stands in its file. */
export interface Placed<A> {
  readonly place: string
  readonly value: A
}

const REFUSED = "; nothing was imported"

export const invalidAt = (place: string, why: string): InvalidImport =>
  new InvalidImport({ message: `${place}: ${why}${REFUSED}` })

/** Where a record is wrong and how, for an import that goes on without it. */
export const faultIn = ({ message }: InvalidImport): string => message.slice(0, -REFUSED.length)

export const PRIORITIES = new Map([
  ["critical", 0],
  ["high", 1],
  ["medium", 2],
  ["low", 3],
])

export const decodeAt = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = Schema.decodeUnknownEither(schema)
  return ({ place, value }: Placed<unknown>): Either.Either<A, InvalidImport> =>
    Either.mapLeft(decode(value), ({ issue }) => invalidAt(place, plainIssues(issue).map(issueLine).join("; ")))
}

const UTC = DateTime.zoneMakeOffset(0)

/** A time as another tool wrote it. One with no offset is UTC, and Go's zero time is no time. */
export const ForeignTime = Schema.transformOrFail(Schema.String, StringOrNull, {
  decode: (text, _, ast) => {
    if (text.trim() === "" || text.startsWith("0001-01-01")) return ParseResult.succeed(null)
    if (!/\d{4}/.test(text))
      return ParseResult.fail(new ParseResult.Type(ast, text, "must be a date, such as 2026-05-31T14:00Z"))
    // Cut, not rounded, so that a time reads the same however many digits a later export gives it.
    return Either.mapBoth(parseTime(text.replace(/(:\d\d\.\d{3})\d+/, "$1"), { now: 0, zone: UTC }), {
      onLeft: ({ message }) => new ParseResult.Type(ast, text, truncate(message, 200)),
      onRight: ({ start }) => isoTime(start),
    })
  },
  encode: (time) => ParseResult.succeed(time ?? ""),
})

export const requireDistinctIds = (
  records: ReadonlyArray<Placed<{ readonly id: string }>>,
): Either.Either<void, InvalidImport> => {
  const places = new Map<string, string>()
  for (const { place, value } of records) {
    const first = places.get(foldId(value.id))
    if (first !== undefined) return Either.left(invalidAt(place, `the id ${value.id} is already used at ${first}`))
    places.set(foldId(value.id), place)
  }
  return Either.void
}
