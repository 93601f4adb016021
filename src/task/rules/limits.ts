// What callers may write into a task, from a command line or a plan.
import * as Schema from "effect/Schema"
import { marked, textUpTo, wholeNumber } from "../../contract/mod.ts"
import { stripControls } from "../../platform/mod.ts"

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
