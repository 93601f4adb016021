// What Orlop adds to `HttpClient`, for every call that it makes. Reach it through `callHttp`, which loads it on demand.
import * as FetchHttpClient from "@effect/platform/FetchHttpClient"
import * as HttpBody from "@effect/platform/HttpBody"
import * as HttpClient from "@effect/platform/HttpClient"
import * as HttpClientRequest from "@effect/platform/HttpClientRequest"
import type { HttpClientResponse } from "@effect/platform/HttpClientResponse"
import type { HttpMethod } from "@effect/platform/HttpMethod"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { innerMessageOf } from "../contract/mod.ts"
import { inRealTime } from "./real-time.ts"
import { byteSize } from "./text.ts"

/** By name, in lower case. */
export type HttpHeaders = Readonly<Record<string, string | undefined>>

export interface HttpCall {
  readonly url: string
  /** A GET by default, or a POST if there is a body. */
  readonly method?: HttpMethod
  readonly headers?: HttpHeaders
  readonly body?: string
  readonly timeoutMs?: number
  readonly mostBytes?: number
  /** How many to follow; none by default. A call with headers may hold a key, so it never leaves its own origin. */
  readonly redirects?: number
}

export interface HttpAnswer {
  readonly status: number
  readonly headers: HttpHeaders
  readonly text: string
}

export class NoAnswer extends Data.TaggedError("NoAnswer")<{
  readonly reason: "unreachable" | "broken" | "slow" | "large"
  /** The network's own words, or the limit that was passed: "30 s", "16.0 MB". */
  readonly why: string
}> {
  /** In a sentence that names the server. */
  from(server: string): string {
    if (this.reason === "slow") return `${server} did not answer in ${this.why}`
    return this.reason === "large" ? `${server} sent over ${this.why}` : `cannot reach ${server}: ${this.why}`
  }
}

/** An app or a test stands in for the network by providing an `HttpClient`. */
const currentClient = Effect.orElse(Effect.serviceOptional(HttpClient.HttpClient), () =>
  Effect.provide(HttpClient.HttpClient, FetchHttpClient.layer),
)

const textWithin = (mostBytes: number, response: HttpClientResponse) => {
  if (mostBytes === Number.POSITIVE_INFINITY) return response.text
  let bytes = 0
  return response.stream.pipe(
    Stream.catchAll((error) => (error.reason === "EmptyBody" ? Stream.empty : Stream.fail(error))),
    Stream.tap(({ length }) => {
      bytes += length
      return bytes > mostBytes ? new NoAnswer({ reason: "large", why: byteSize(mostBytes) }) : Effect.void
    }),
    Stream.decodeText(),
    Stream.mkString,
  )
}

const exchange = (call: HttpCall): Effect.Effect<HttpAnswer, NoAnswer> =>
  Effect.gen(function* () {
    const { url, headers, body, method = body === undefined ? "GET" : "POST", redirects = 0 } = call
    // A span would hold the URL, with whatever was searched for, and its id would be sent to the other side.
    const client = HttpClient.withTracerDisabledWhen(yield* currentClient, () => true)
    const content =
      body === undefined ? undefined : HttpBody.text(body, headers?.["content-type"] ?? "text/plain;charset=UTF-8")
    const response = yield* client.execute(HttpClientRequest.make(method)(url, { headers, body: content }))
    const text = yield* textWithin(call.mostBytes ?? 64_000_000, response)
    const { status, headers: answered } = response
    const location = status >= 300 && status < 400 && redirects > 0 && answered.location
    const next = location && URL.canParse(location, url) && new URL(location, url)
    if (next && (headers === undefined || next.origin === new URL(url).origin))
      return yield* exchange({ ...call, url: next.href, redirects: redirects - 1 })
    return { status, headers: answered, text }
  }).pipe(
    Effect.catchTag("RequestError", "ResponseError", ({ _tag, cause, message }) => {
      const why = innerMessageOf(cause ?? message).trim() || "no connection"
      return new NoAnswer({ reason: _tag === "RequestError" ? "unreachable" : "broken", why })
    }),
  )

export const send = ({ timeoutMs = 30_000, ...call }: HttpCall): Effect.Effect<HttpAnswer, NoAnswer> =>
  exchange(call).pipe(
    Effect.provideService(FetchHttpClient.RequestInit, { redirect: "manual" }),
    // Also in a finalizer, where the time limit could otherwise not interrupt it.
    Effect.interruptible,
    Effect.timeoutFail({
      duration: timeoutMs,
      onTimeout: () => new NoAnswer({ reason: "slow", why: `${timeoutMs / 1000} s` }),
    }),
    inRealTime,
  )
