// The local step of the commands that read a mutation file or a snapshot.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { BadUsage, command, marked, optional } from "../../contract/mod.ts"
import { InvalidFile, jsonIn, Machine, readUserText } from "../../platform/mod.ts"

export const fileField = marked("file", optional(Schema.String, "a JSON file (default: standard input)"))

export const nameOfFile = (file: string | undefined): string => ((file ?? "-") === "-" ? "standard input" : `${file}`)

export const readText = Effect.fnUntraced(function* (file: string | undefined, limitBytes?: number) {
  if (file === undefined && (yield* Machine).interactive) {
    return yield* new BadUsage({ message: "give --file, or pipe JSON in", hint: command`graph mutation-template` })
  }
  const text = yield* readUserText(file ?? "-", limitBytes)
  return text.trim() === "" ? yield* new InvalidFile({ message: `${nameOfFile(file)} is empty` }) : text
})

export const readJson = (file: string | undefined, limitBytes?: number) =>
  Effect.flatMap(readText(file, limitBytes), (text) =>
    Either.mapLeft(jsonIn(text), (why) => new InvalidFile({ message: `${nameOfFile(file)} ${why}` })),
  )

export const LARGEST_BATCH_BYTES = 64_000_000
