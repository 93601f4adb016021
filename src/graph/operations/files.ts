// The local step of the commands that read a mutation file or a snapshot.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, command, messageOf, optional } from "../../contract/mod.ts"
import { InvalidFile, Machine, readUserText } from "../../project/mod.ts"

export const fileField = optional(Schema.String, "a JSON file (default: standard input)")

export const nameOfFile = (file: string | undefined): string => ((file ?? "-") === "-" ? "standard input" : `${file}`)

export const readText = (file: string | undefined, limitBytes?: number) =>
  Effect.gen(function* () {
    if (file === undefined && (yield* Machine).interactive) {
      return yield* new BadUsage({ message: "give --file, or pipe JSON in", hint: command`graph mutation-template` })
    }
    const text = yield* readUserText(file ?? "-", limitBytes)
    return text.trim() === "" ? yield* new InvalidFile({ message: `${nameOfFile(file)} is empty` }) : text
  })

/** The parser's own message would quote the text, and with it any secret near the mistake. */
export const parseJson = (text: string): Either.Either<unknown, string> =>
  Either.try({
    try: (): unknown => JSON.parse(text),
    catch: (cause) => {
      const message = messageOf(cause)
      const position = /at position (\d+)/.exec(message)?.[1]
      const lines = text.slice(0, Number(position)).split("\n")
      const where = position && text.includes("\n") ? ` on line ${lines.length}` : ""
      return `${message.replace(/,? (\.\.\.)?".* is not valid JSON$| (in|after) JSON at position.*/s, "")}${where}`
    },
  })

export const readJson = (file: string | undefined, limitBytes?: number) =>
  Effect.flatMap(readText(file, limitBytes), (text) =>
    Either.mapLeft(parseJson(text), (why) => new InvalidFile({ message: `${nameOfFile(file)} is not JSON: ${why}` })),
  )

export const LARGEST_BATCH_BYTES = 64_000_000
