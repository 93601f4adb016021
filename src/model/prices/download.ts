// Fetches the package's current table, for `trace prices --update`.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { type IoFailed, innerMessageOf, issueLine, plainIssues } from "../../contract/mod.ts"
import { byteSize, isoTime, oneLine, truncate, writeAtomically } from "../../platform/mod.ts"
import type { Ids } from "../../store/mod.ts"
import { InvalidPriceTable, PriceTableUnavailable } from "../errors.ts"
import { savedText } from "./saved.ts"
import { isMaker } from "./table.ts"
import { Providers } from "./table-format.ts"

const TIMEOUT_SECONDS = 30
/** Some twenty times the size of the table. */
const MOST_BYTES = 16_000_000

/** A body's text, or undefined as soon as it is too long. */
const textWithinLimit = async ({ body }: Response): Promise<string | undefined> => {
  const decoder = new TextDecoder()
  let [text, bytes] = ["", 0]
  for await (const chunk of body ?? []) {
    bytes += chunk.length
    if (bytes > MOST_BYTES) return undefined
    text += decoder.decode(chunk, { stream: true })
  }
  return text + decoder.decode()
}

const UNCHANGED = "the prices in use have not changed"

const invalid = (url: string, why: string) =>
  new InvalidPriceTable({ message: `${url} is not a price table (${truncate(oneLine(why), 200)}); ${UNCHANGED}` })

const download = (url: string): Effect.Effect<string, PriceTableUnavailable | InvalidPriceTable> => {
  const unavailable = (why: string) =>
    new PriceTableUnavailable({ message: `cannot fetch ${url}: ${why}; ${UNCHANGED}` })
  return Effect.tryPromise({
    try: async (signal) => {
      const response = await fetch(url, { signal })
      if (response.ok) return textWithinLimit(response)
      await response.body?.cancel()
      throw new Error(`it answered ${response.status}`)
    },
    catch: (error) => unavailable(innerMessageOf(error)),
  }).pipe(
    Effect.timeoutFail({
      duration: `${TIMEOUT_SECONDS} seconds`,
      onTimeout: () => unavailable(`it took over ${TIMEOUT_SECONDS} s`),
    }),
    Effect.flatMap((text) => Either.fromNullable(text, () => invalid(url, `it is over ${byteSize(MOST_BYTES)}`))),
  )
}

/** Replaces the saved table, but only with one that is whole and valid. */
export const fetchTable = (
  url: string,
  path: string,
): Effect.Effect<void, PriceTableUnavailable | InvalidPriceTable | IoFailed, FileSystem | Path | Ids> =>
  Effect.gen(function* () {
    const text = yield* download(url)
    const all = yield* Either.try({
      try: () => Schema.decodeUnknownEither(Providers)(JSON.parse(text)),
      catch: () => invalid(url, "it is not JSON, or is cut short"),
    }).pipe(
      Either.flatMap(
        Either.mapLeft(({ issue }) => {
          const [first] = plainIssues(issue)
          return invalid(url, first ? issueLine(first) : "it has another shape")
        }),
      ),
    )
    const providers = all.filter(isMaker)
    if (providers.every(({ models }) => models.length === 0)) return yield* invalid(url, "it lists no maker's models")
    yield* writeAtomically(path, savedText(providers, url, isoTime(yield* Clock.currentTimeMillis)))
  })
