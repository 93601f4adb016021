// Reading requests and writing responses.

import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { BadUsage, messageOf, type Problem, plainIssues, problemJson, reportOf, TooLarge } from "../../contract/mod.ts"
import { byteSize } from "../../platform/mod.ts"
import { type Answer, ClaimsHeader, HEADERS, type Pass, statusOf, type Visitor } from "../../team/mod.ts"

export const BODY_LIMIT = 1_000_000
export const BULK_BODY_LIMIT = 64_000_000

const bytesUpTo = async (request: Request, limit: number): Promise<ArrayBuffer | undefined> => {
  const declared = request.headers.get("content-length")
  if (declared !== null && !request.headers.has("transfer-encoding"))
    return Number(declared) > limit ? undefined : request.arrayBuffer()
  const reader = request.body?.getReader()
  const chunks: Array<Uint8Array<ArrayBuffer>> = []
  let size = 0
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    size += next.value.length
    if (size > limit) return undefined
    chunks.push(next.value)
  }
  return new Blob(chunks).arrayBuffer()
}

/** A request's bytes. Reading stops at the limit. */
export const readBytes = (request: Request, limit = BODY_LIMIT): Effect.Effect<ArrayBuffer, BadUsage | TooLarge> =>
  Effect.filterOrFail(
    Effect.tryPromise({
      try: () => bytesUpTo(request, limit),
      catch: (error) => new BadUsage({ message: `the body was cut short: ${messageOf(error)}` }),
    }),
    Predicate.isNotUndefined,
    () => new TooLarge({ message: `the request is over the server's limit of ${byteSize(limit)}` }),
  )

const utf8 = new TextDecoder("utf-8", { fatal: true })

export const readText = (request: Request, limit = BODY_LIMIT): Effect.Effect<string, BadUsage | TooLarge> =>
  Effect.flatMap(readBytes(request, limit), (bytes) =>
    Either.try({ try: () => utf8.decode(bytes), catch: () => new BadUsage({ message: "the body is not UTF-8" }) }),
  )

/** No body at all stands for no arguments. */
export const inputIn = (text: string): Either.Either<Readonly<Record<string, unknown>>, BadUsage> =>
  Either.filterOrLeft(
    Either.try({
      try: (): unknown => JSON.parse(text.trim() || "{}"),
      catch: (error) => new BadUsage({ message: `the body is not JSON: ${messageOf(error)}` }),
    }),
    Predicate.isRecord,
    () => new BadUsage({ message: "the body must be a JSON object" }),
  )

const decodeClaims = Schema.decodeEither(ClaimsHeader)

/** What a request says of its caller. */
export const claimsOf = (request: Request, url: URL): Either.Either<Omit<Visitor, keyof Pass>, BadUsage> => {
  const stray = [...url.searchParams.keys()].find((name) => name !== "project")
  if (stray) return Either.left(new BadUsage({ message: `${stray} belongs in the JSON body, not in the URL` }))
  const header = request.headers.get(HEADERS.caller)
  return Either.mapBoth(header === null ? Either.right({}) : decodeClaims(header), {
    onRight: (claims) => ({ ...claims, project: url.searchParams.get("project") ?? undefined }),
    onLeft: ({ issue }) =>
      new BadUsage({ message: `the caller's ${plainIssues(issue)[0]?.path.replace("$", "header")} is not valid` }),
  })
}

const EXTRA_HEADERS: Readonly<Record<number, Readonly<Record<string, string>>>> = {
  401: { "www-authenticate": 'Bearer realm="orlop"' },
  429: { "retry-after": "1" },
  503: { "retry-after": "1" },
}

export const responseOf = ({ status, body }: Answer, headers: Readonly<Record<string, string>> = {}): Response =>
  new Response(body, {
    status,
    headers: {
      "content-type": "application/json",
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      ...EXTRA_HEADERS[status],
      ...headers,
    },
  })

export const answerOf = (value: unknown, status = 200): Answer => ({ status, body: JSON.stringify(value) })

export const refusalOf = (problem: Problem, isWhole = false): Answer =>
  answerOf(isWhole ? reportOf(problem) : problemJson(problem), statusOf(problem))

export const json = (value: unknown, status = 200): Response => responseOf(answerOf(value, status))
