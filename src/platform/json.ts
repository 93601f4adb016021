import * as Either from "effect/Either"
import { messageOf, nestsDeeperThan } from "../contract/mod.ts"

/** Far above any real file, and low enough for code that walks a value by recursion. */
const DEEPEST_JSON = 64

/** A file that was pasted from a chat often keeps its fence. */
export const isFenced = (text: string): boolean => text.trimStart().startsWith("```")
export const FENCED = "has a Markdown code fence; remove the lines with ```"

/** The parser's own message would quote the text, and with it any secret near the mistake. */
const syntaxFault = (text: string, message: string): string => {
  if (isFenced(text)) return FENCED
  if (message.startsWith("Unexpected token '/'")) return "is not JSON, which has no comments"
  const position = /at position (\d+)/.exec(message)?.[1]
  const line = position && /[\r\n]/.test(text) && text.slice(0, Number(position)).split(/\r\n?|\n/).length
  const isTrailingComma =
    position && text.slice(0, Number(position)).trimEnd().endsWith(",") && text[Number(position)] === "}"
  const why = isTrailingComma
    ? "a comma before }"
    : message.replace(/(, )?(\.\.\.)?".* is not valid JSON$| (in|after) JSON at position.*/s, "")
  return `is not JSON${why && `: ${why}`}${line ? ` on line ${line}` : ""}`
}

/** A user's JSON, or what is wrong with it, in words that follow its name: "is not JSON: …". */
export const jsonIn = (text: string): Either.Either<unknown, string> =>
  Either.try({ try: (): unknown => JSON.parse(text), catch: (cause) => syntaxFault(text, messageOf(cause)) }).pipe(
    Either.filterOrLeft(
      (value) => !nestsDeeperThan(DEEPEST_JSON, value),
      () => `nests more than ${DEEPEST_JSON} levels deep`,
    ),
  )

interface JsonLine {
  /** From 1. */
  readonly number: number
  readonly json: Either.Either<unknown, string>
}

/** The lines of a JSON Lines file, without those that are blank or begin with `#`. */
export const jsonLinesIn = (text: string): ReadonlyArray<JsonLine> =>
  text
    .split(/\r\n?|\n/)
    .flatMap((line, at) => (/^\s*(#|$)/.test(line) ? [] : [{ number: at + 1, json: jsonIn(line.trim()) }]))
