import * as FetchHttpClient from "@effect/platform/FetchHttpClient"
import * as HttpClient from "@effect/platform/HttpClient"
import * as HttpClientResponse from "@effect/platform/HttpClientResponse"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { callHttp } from "../../src/platform/mod.ts"
import { jsonServer } from "../support/json-server.ts"

const serverOf = (reply) => Effect.promise(() => jsonServer(reply))
const headers = { authorization: "Bearer secret" }

const answering = (answer) => Effect.provideService(HttpClient.HttpClient, HttpClient.make(answer))

it.effect("a call sends its body whole and no trace headers, and reads an answer of any status", () =>
  Effect.gen(function* () {
    const { url, requests } = yield* serverOf(({ method, body }) => (method === "POST" ? [404, body] : [204, ""]))
    const body = "é😀".repeat(100_000)
    expect(yield* Effect.withSpan(callHttp({ url, body }), "command")).toMatchObject({ status: 404, text: body })
    expect(yield* callHttp({ url, method: "DELETE" })).toMatchObject({ status: 204, text: "" })
    expect(Object.keys(requests[0].headers).filter((name) => /trace|b3/.test(name))).toEqual([])
  }),
)

it.effect("a redirect is followed only if asked, and never takes a key to another origin", () =>
  Effect.gen(function* () {
    const other = yield* serverOf(() => [200, "there"])
    const { url } = yield* serverOf(({ url: { pathname }, body }) =>
      pathname === "/new" ? [200, body] : [307, "", { location: pathname === "/old" ? "/new" : other.url }],
    )
    expect((yield* Effect.provide(callHttp({ url, headers }), FetchHttpClient.layer)).status).toBe(307)
    expect((yield* callHttp({ url, headers, redirects: 1 })).status).toBe(307)
    expect(other.requests).toEqual([])
    expect((yield* callHttp({ url: `${url}/old`, headers, body: "same", redirects: 1 })).text).toBe("same")
    expect((yield* callHttp({ url, redirects: 1 })).text).toBe("there")
  }),
)

it.effect("an answer that is too large or too slow is none, whatever clock the program runs on", () =>
  Effect.gen(function* () {
    const { url } = yield* serverOf(() => [200, "x".repeat(100)])
    expect((yield* callHttp({ url, mostBytes: 100 })).status).toBe(200)
    expect((yield* Effect.flip(callHttp({ url, mostBytes: 99 }))).from("it")).toBe("it sent over 99 B")
    const slow = yield* Effect.flip(callHttp({ url, timeoutMs: 10 }).pipe(answering(() => Effect.never)))
    expect(slow.from("it")).toBe("it did not answer in 0.01 s")
  }),
)

it.effect("an app's own HttpClient stands in for the network", () =>
  Effect.gen(function* () {
    const { url, requests } = yield* serverOf(() => [200, "real"])
    const stub = answering((request) => Effect.succeed(HttpClientResponse.fromWeb(request, new Response("stub"))))
    expect((yield* stub(callHttp({ url }))).text).toBe("stub")
    expect(requests).toEqual([])
  }),
)
