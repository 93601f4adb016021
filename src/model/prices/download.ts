// Fetches the package's current table, for `trace prices --update`.

import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import type { IoFailed } from "../../contract/mod.ts"
import { issueLine, plainIssues } from "../../contract/mod.ts"
import { callHttp, isoNow, oneLine, truncate, writeAtomically } from "../../platform/mod.ts"
import type { Ids } from "../../store/mod.ts"
import { InvalidPriceTable, PriceTableUnavailable } from "../errors.ts"
import { savedText } from "./saved.ts"
import { isMaker } from "./table.ts"
import { Providers } from "./table-format.ts"

/** Some twenty times the size of the table. */
const MOST_BYTES = 16_000_000

const UNCHANGED = "the prices in use have not changed"

const invalid = (url: string, why: string) =>
  new InvalidPriceTable({ message: `${url} is not a price table (${truncate(oneLine(why), 200)}); ${UNCHANGED}` })

const download = (url: string): Effect.Effect<string, PriceTableUnavailable | InvalidPriceTable> => {
  const unavailable = (why: string) =>
    new PriceTableUnavailable({ message: `cannot fetch ${url}: ${why}; ${UNCHANGED}` })
  return callHttp({ url, mostBytes: MOST_BYTES, redirects: 20, timeoutMs: Infinity }).pipe(
    Effect.mapError(({ reason, why }) => (reason === "large" ? invalid(url, `it is over ${why}`) : unavailable(why))),
    Effect.timeoutFail({ duration: "30 seconds", onTimeout: () => unavailable("it took over 30 s") }),
    Effect.flatMap(({ status, text }) => (status < 300 ? Effect.succeed(text) : unavailable(`it answered ${status}`))),
  )
}

/** Replaces the saved table, but only with one that is whole and valid. */
export const fetchTable = Effect.fnUntraced(function* (
  url: string,
  path: string,
): Effect.fn.Return<void, PriceTableUnavailable | InvalidPriceTable | IoFailed, FileSystem | Path | Ids> {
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
  yield* writeAtomically(path, savedText(providers, url, yield* isoNow))
})
