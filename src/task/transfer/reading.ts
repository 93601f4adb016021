import * as DateTime from "effect/DateTime"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { isoTime, parseTime, truncate } from "../../contract/mod.ts"
import { InvalidImport } from "../errors.ts"
import { foldId } from "../task.ts"

/** A record, and where it stands in its file. */
export interface Placed<A> {
  readonly place: string
  readonly value: A
}

export const invalidAt = (place: string, why: string): InvalidImport =>
  new InvalidImport({ message: `${place}: ${why}; nothing was imported` })

export const decodeAt = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = Schema.decodeUnknownEither(schema)
  return ({ place, value }: Placed<unknown>): Either.Either<A, InvalidImport> =>
    Either.mapLeft(decode(value), (error) => {
      const [issue] = ParseResult.ArrayFormatter.formatErrorSync(error)
      const why = issue?.message.replace(/^Expected (\{|Readonly|Struct).*, actual/s, "has the wrong shape:") ?? ""
      return invalidAt(place, truncate([issue?.path.join("."), why].filter(Boolean).join(" "), 200))
    })
}

export const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

const UTC = DateTime.zoneMakeOffset(0)

/** A time as another tool wrote it. One with no offset is UTC, and Go's zero time is no time. */
export const ForeignTime = Schema.transformOrFail(Schema.String, Schema.NullOr(Schema.String), {
  decode: (text, _, ast) => {
    if (text.trim() === "" || text.startsWith("0001-01-01")) return ParseResult.succeed(null)
    if (!/\d{4}/.test(text)) return ParseResult.fail(new ParseResult.Type(ast, text, `"${text}" is not a date`))
    // Cut, not rounded, so that a time reads the same however many digits a later export gives it.
    return Either.mapBoth(parseTime(text.replace(/(:\d\d\.\d{3})\d+/, "$1"), { now: 0, zone: UTC }), {
      onLeft: ({ message }) => new ParseResult.Type(ast, text, message),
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

export const unixLines = (text: string): string => text.replace(/\r\n?/g, "\n")

const LIST_ITEM = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[([ xX])\]\s*)?(?:#\d+\s+)?(.*)$/

/** A criterion for each list item, with the lines that continue it; with no list, one for the whole text. */
export const criteriaIn = (text: string): ReadonlyArray<{ readonly text: string; readonly checked: boolean }> => {
  const items: Array<{ text: string; checked: boolean }> = []
  for (const line of unixLines(text).split("\n")) {
    const [, box, wording] = LIST_ITEM.exec(line) ?? []
    const last = items.at(-1)
    if (wording !== undefined) items.push({ text: wording.trim(), checked: box?.toLowerCase() === "x" })
    else if (last && line.trim() !== "" && !/^\s*(#|<!--)/.test(line)) last.text += ` ${line.trim()}`
  }
  return (items.length > 0 ? items : [{ text: text.trim(), checked: false }]).filter((item) => item.text !== "")
}

/** What stands above a list of criteria is none of them, and may say how to read them, so the body keeps it. */
export const preambleIn = (text: string): string => {
  const lines = unixLines(text).split("\n")
  const above = lines.slice(
    0,
    Math.max(
      0,
      lines.findIndex((line) => LIST_ITEM.test(line)),
    ),
  )
  const isProse = above.some((line) => !/^\s*(#|<!--|$)/.test(line))
  return isProse ? `## Acceptance criteria\n\n${above.join("\n").trim()}` : ""
}
