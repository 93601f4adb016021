import * as Effect from "effect/Effect"
import { BadUsage, errorClasses, type Problem, partialOutcome, type ServedOn } from "../../contract/mod.ts"
import type { Caller, Projects } from "../../project/mod.ts"
import type { Store } from "../../store/mod.ts"
import {
  admit,
  applyOnce,
  type Commit,
  type CurrentKey,
  HEADERS,
  Keys,
  projectIdOf,
  routeOf,
  serveAdmitted,
} from "../../team/mod.ts"
import {
  answerOf,
  BODY_LIMIT,
  BULK_BODY_LIMIT,
  inputIn,
  readText,
  refusalOf,
  responseOf,
  visitorOf,
} from "./messages.ts"
import type { Route } from "./route.ts"

/** What a server must hold for operations that need `R`: the rest comes with each request. */
export type Serving<R> = Exclude<R, Caller | Projects | CurrentKey> | Projects | Store

const LONGEST_REQUEST_ID = 200

/** A refusal can follow a change that stands, such as the evidence of a failed verify command. A fault undoes all. */
const isRefusal = ({ errorClass }: Problem): boolean =>
  errorClass !== "needs_operator" && errorClasses[errorClass].http < 500

export const operationRoute = <R>(operation: ServedOn<R>, commit: Commit<Serving<R>>): Route<Serving<R>> => ({
  method: "POST",
  path: routeOf(operation.path),
  handle: Effect.fnUntraced(function* ({ request, url, pass }) {
    const visitor = yield* visitorOf(request, url, yield* pass)
    const admission = yield* admit(visitor, operation)
    const text = yield* readText(request, operation.bulk ? BULK_BODY_LIMIT : BODY_LIMIT)
    const shown = (output: unknown) =>
      request.headers.has(HEADERS.whole) ? output : (operation.json?.(output) ?? output)
    const answer = serveAdmitted(admission, yield* inputIn(text)).pipe(
      Effect.map((output) => answerOf(shown(output), operation.isPartial?.(output) ? partialOutcome.http : 200)),
      Effect.catchIf(isRefusal, (problem) => Effect.succeed(refusalOf(problem))),
    )
    if (operation.effect !== "writes" || operation.idempotent) return responseOf(yield* answer)
    const requestId = request.headers.get(HEADERS.requestId)
    if (!requestId) return responseOf(yield* commit(projectIdOf(visitor), answer))
    if (requestId.length > LONGEST_REQUEST_ID)
      return yield* new BadUsage({ message: `an Idempotency-Key is at most ${LONGEST_REQUEST_ID} characters` })
    const fingerprint = Keys.hashOf([url.pathname, url.search, visitor.actor, text].join("\n"))
    const once = applyOnce({ id: `${visitor.key.id} ${requestId}`, fingerprint }, answer)
    return responseOf(yield* commit(projectIdOf(visitor), once))
  }),
})
