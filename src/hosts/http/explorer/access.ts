// The page's credential. It is a bearer token, not a cookie, which a browser would also send to other local ports.

import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { command, Forbidden, Unauthenticated } from "../../../contract/mod.ts"
import { DAY_MS, sha256 } from "../../../platform/mod.ts"
import { builtInKey, Keys, redeemTicket, routeOf } from "../../../team/mod.ts"
import { allCommands } from "../../cli/commands.ts"
import { type Credentials, json, type Route, readText } from "../mod.ts"

const PREFIX = "page_"
const LONGEST_TICKET = 200

const READER = builtInKey("explorer", "read")

/** Tokens live in memory for a day, so stopping the daemon signs every page out. */
export const makeAccess = (ownPaths: ReadonlyArray<string>) =>
  Effect.map(allCommands, (commands) => {
    const openRoutes = new Set([
      ...ownPaths,
      ...commands.filter(({ access }) => access?.explorer).map(({ path }) => routeOf(path)),
    ])
    const expiries = new Map<string, number>()

    const signIn: Route<Effect.Effect.Context<ReturnType<typeof redeemTicket>>> = {
      method: "POST",
      path: "/ui/sign-in",
      handle: ({ request }) =>
        Effect.gen(function* () {
          if (!(yield* redeemTicket(yield* readText(request, LONGEST_TICKET))))
            return yield* new Unauthenticated({ message: "this link has been used, or has expired", hint: command`ui` })
          const now = yield* Clock.currentTimeMillis
          for (const [hash, expiry] of expiries) if (expiry <= now) expiries.delete(hash)
          const token = PREFIX + (yield* Keys.newSecret)
          expiries.set(sha256(token), now + DAY_MS)
          return json({ token })
        }),
    }

    const credentials: Credentials = (request) =>
      Effect.gen(function* () {
        const token = request.headers.get("authorization")?.replace(/^Bearer /, "")
        if (!token?.startsWith(PREFIX)) return undefined
        if ((expiries.get(sha256(token)) ?? 0) <= (yield* Clock.currentTimeMillis))
          return yield* new Unauthenticated({ message: "this page's sign-in has ended", hint: command`ui` })
        if (openRoutes.has(new URL(request.url).pathname)) return READER
        return yield* new Forbidden({ message: "the explorer may only read what it shows" })
      })

    /** The daemon also takes keys, whose holders may be on other machines. */
    const forPageOnly = <R>(route: Route<R>): Route<R> => ({
      ...route,
      handle: (visit) =>
        Effect.flatMap(visit.key, (key) =>
          key === READER ? route.handle(visit) : new Forbidden({ message: "this is only for the explorer's page" }),
        ),
    })

    return { signIn, credentials, forPageOnly }
  })
