import * as Effect from "effect/Effect"
import type { HttpAnswer, HttpCall, HttpHeaders, NoAnswer } from "./http-client.ts"

/** Makes one call and reads its answer, whatever the status. Commands that make none do not load `HttpClient`. */
export const callHttp = (call: HttpCall): Effect.Effect<HttpAnswer, NoAnswer> =>
  Effect.flatMap(
    Effect.promise(() => import("./http-client.ts")),
    ({ send }) => send(call),
  )

export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(hostname)

/** How many seconds a server asks to be left alone for, if it says. */
export const retryAfterSeconds = (headers: HttpHeaders | undefined): number | undefined => {
  const seconds = Number.parseFloat(headers?.["retry-after"] ?? "")
  return seconds >= 0 ? seconds : undefined
}
