// What a request must pass before any route sees it, and before its key is believed.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { command, Forbidden, type Problem, RateLimited, Unauthenticated } from "../contract/mod.ts"
import { sha256 } from "../platform/mod.ts"
import { type Focus, Settings } from "../project/mod.ts"
import { makeGate, type Pass } from "./gate.ts"
import type { Key } from "./key.ts"
import { builtInKey } from "./key.ts"
import { adminKey, rateLimit } from "./settings.ts"

const parsed = (text: string): URL | undefined => (URL.canParse(text) ? new URL(text) : undefined)

export const hostnameIn = (text: string): string | undefined =>
  parsed(text.includes("://") ? text : `http://${text}`)?.hostname

/**
 * A web page can make its own name resolve to this server, so a name must be known; an IP address cannot be rebound.
 * A browser says in Origin which page sent a request, and only the server's own pages may.
 */
export const strangerIn = (
  request: Request,
  url: URL,
  names: ReadonlySet<string | undefined>,
): Forbidden | undefined => {
  const host = request.headers.get("host") ?? url.host
  const name = hostnameIn(host)
  if (name === undefined || !(names.has(name) || /^(localhost|[\d.]+|\[.*\])$/.test(name))) {
    return new Forbidden({
      message: `this server does not answer to the name ${name ?? host}; its operator can add it to server.hosts`,
    })
  }
  const origin = request.headers.get("origin")
  return origin === null || parsed(origin)?.host === host.toLowerCase()
    ? undefined
    : new Forbidden({ message: "this server takes no requests from other sites' pages" })
}

export interface Bucket {
  readonly tokens: number
  readonly at: number
}

/** A bucket holds one second's worth and refills evenly. Gives it back less one token, or nothing if it is empty. */
export const spend = (bucket: Bucket | undefined, perSecond: number, now: number): Bucket | undefined => {
  const refilled = bucket ? bucket.tokens + (Math.max(0, now - bucket.at) * perSecond) / 1000 : perSecond
  const tokens = Math.min(perSecond, refilled)
  return tokens < 1 ? undefined : { tokens: tokens - 1, at: now }
}

const ADMIN = builtInKey("admin", "admin")

/** Recognises a credential that is not a stored key, such as a page's session. It is asked first. */
export type Credentials = (request: Request) => Effect.Effect<Key | undefined, Problem>

/** Finds each request's key, and holds it to its rate. Wrong keys share one allowance. */
export const makeAuthenticator = Effect.fnUntraced(function* (credentials: Credentials | undefined) {
  const settings = yield* Settings
  const perSecond = yield* settings.get(rateLimit)
  const adminSecret = yield* settings.get(adminKey)
  const adminHash = adminSecret && sha256(adminSecret)
  const gate = yield* makeGate
  const buckets = new Map<string, Bucket>()

  const charge = (holder: string) =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => {
      const bucket = spend(buckets.get(holder), perSecond, now)
      if (!bucket) return new RateLimited({ message: `over the limit of ${perSecond} requests a second; try again` })
      buckets.set(holder, bucket)
      return Effect.void
    })

  const bearer = (request: Request, focus: Focus) => {
    const secret = request.headers.get("authorization")?.match(/^bearer +(\S+)$/i)?.[1]
    if (secret === undefined)
      return new Unauthenticated({
        message: "send an API key as `Authorization: Bearer KEY`",
        hint: command`key create --help`,
      })
    if (adminHash && sha256(secret) === adminHash) return gate(ADMIN, focus)
    return Effect.tapErrorTag(gate(secret, focus), "unauthenticated", () => charge("wrong keys"))
  }

  return (request: Request, focus: Focus): Effect.Effect<Pass, Problem> =>
    (credentials?.(request) ?? Effect.succeed(undefined)).pipe(
      Effect.flatMap((key) => (key ? gate(key, focus) : bearer(request, focus))),
      Effect.tap(({ key }) => charge(key.id)),
    )
})
