import * as Either from "effect/Either"
import { messageOf } from "./problem.ts"

/** A user's JSON, or why it is none. The parser's own message would quote the text, and any secret near the mistake. */
export const jsonIn = (text: string): Either.Either<unknown, string> =>
  Either.try({
    try: (): unknown => JSON.parse(text),
    catch: (cause) => {
      const message = messageOf(cause)
      const position = /at position (\d+)/.exec(message)?.[1]
      const line = position && /[\r\n]/.test(text) && text.slice(0, Number(position)).split(/\r\n?|\n/).length
      const why = message.replace(/(, )?(\.\.\.)?".* is not valid JSON$| (in|after) JSON at position.*/s, "")
      return `${why || "Unexpected word"}${line ? ` on line ${line}` : ""}`
    },
  })

export interface JsonLine {
  /** From 1. */
  readonly number: number
  readonly json: Either.Either<unknown, string>
}

/** The lines of a JSON Lines file, without those that are blank or begin with `#`. */
export const jsonLinesIn = (text: string): ReadonlyArray<JsonLine> =>
  text
    .split(/\r\n?|\n/)
    .flatMap((line, at) => (/^\s*(#|$)/.test(line) ? [] : [{ number: at + 1, json: jsonIn(line.trim()) }]))
