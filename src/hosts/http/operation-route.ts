import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { BadUsage, type ServedOn } from "../../contract/mod.ts"
import { sha256 } from "../../platform/mod.ts"
import { focusOfCaller, isAnyShared } from "../../project/mod.ts"
import { admit, applyOnce, commit, HEADERS, routeOf } from "../../team/mod.ts"
import { answerTo, type Serving } from "./calls.ts"
import { closingOf, isAbandonable, until } from "./leaving.ts"
import { BODY_LIMIT, BULK_BODY_LIMIT, claimsOf, inputIn, readText, responseOf } from "./messages.ts"
import type { Route } from "./route.ts"

const LONGEST_REQUEST_ID = 200

export const operationRoute = <R>(operation: ServedOn<R>): Route<Serving<R>> => ({
  method: "POST",
  path: routeOf(operation.path),
  handle: Effect.fnUntraced(function* ({ request, url, pass }) {
    const claims = claimsOf(request, url)
    const claimed = Either.getOrUndefined(claims)
    // A wrong key is told before any other mistake.
    const passed = yield* pass(focusOfCaller(claimed?.project, claimed?.repository))
    const visitor = { ...(yield* claims), ...passed }
    const admission = yield* admit(visitor, operation)
    const text = yield* readText(request, operation.bulk ? BULK_BODY_LIMIT : BODY_LIMIT)
    const answer = answerTo(admission, yield* inputIn(text), request.headers.has(HEADERS.whole))
    if (isAbandonable(operation)) return responseOf(yield* until(closingOf(request), answer))
    if (operation.effect !== "writes" || operation.idempotent) return responseOf(yield* answer)
    if (operation.asksRemote && (yield* isAnyShared)) return responseOf(yield* answer)
    const requestId = request.headers.get(HEADERS.requestId)
    if (!requestId) return responseOf(yield* commit(answer))
    if (requestId.length > LONGEST_REQUEST_ID)
      return yield* new BadUsage({ message: `an Idempotency-Key is at most ${LONGEST_REQUEST_ID} characters` })
    const fingerprint = sha256([url.pathname, url.search, visitor.actor, text].join("\n"))
    const once = applyOnce({ id: `${visitor.key.id} ${requestId}`, fingerprint }, answer)
    return responseOf(yield* commit(once))
  }),
})
