import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import type { Fault } from "../contract/mod.ts"
import {
  CallerIsAgent,
  command,
  type Description,
  givenMarked,
  Reported,
  type Send,
  ServerMismatch,
  ServerUnreachable,
  TooLarge,
} from "../contract/mod.ts"
import { backoff, callHttp, inRealTime, ownZoneName, parseJson } from "../platform/mod.ts"
import { Caller, layerOnServer, type Projects } from "../project/mod.ts"
import type { Store } from "../store/mod.ts"
import type { Login } from "./login.ts"
import { type Claims, HEADERS, problemFrom, routeOf } from "./wire.ts"

const TIMEOUT_MS = 60_000
const BULK_TIMEOUT_MS = 600_000

const claimsOf = ({ actor, session, via, project, repository }: Caller["Type"]): Effect.Effect<Claims> =>
  Effect.map(repository, (found) => ({
    actor: actor.named ? actor.name : undefined,
    shared: actor.shared,
    session,
    via,
    project_source: project?.source,
    repository: Option.getOrUndefined(found),
  }))

/** This machine's zone, if an input holds a time. Naming it loads `Intl`, which no other request should wait for. */
export const zoneFor = (operation: Description, input: unknown, now: number): string | undefined =>
  givenMarked(operation.input, input, "time").length > 0 ? ownZoneName(now) : undefined

const answerIn = (url: string, status: number, text: string): Either.Either<unknown, Fault> => {
  const json = parseJson(text)
  if (status < 300 && json !== undefined) return Either.right(json)
  if (Schema.is(Reported)(json)) return Either.left(problemFrom(status, json))
  if (status === 413)
    return Either.left(
      new TooLarge({ message: `something in front of ${url} refuses a request of this size; raise its limit` }),
    )
  return Either.left(
    status >= 500 || status === 429
      ? new ServerUnreachable({ message: `something in front of ${url} answered ${status}; try again` })
      : new ServerMismatch({ message: `${url} answered ${status}, and not as an Orlop server does; check the URL` }),
  )
}

/** Sends operations to one server, on behalf of the caller. */
export const sendTo =
  ({ url, key }: Login): Send =>
  (operation, input) =>
    Effect.gen(function* () {
      const { path, effect, bulk } = operation
      const caller = Option.getOrUndefined(yield* Effect.serviceOption(Caller))
      const target = new URL(url + routeOf(path))
      if (caller?.project) target.searchParams.set("project", caller.project.ref)
      const body = JSON.stringify(input)
      const claims: Claims = {
        ...(caller && (yield* claimsOf(caller))),
        agent: (yield* CallerIsAgent) || undefined,
        time_zone: zoneFor(operation, input, yield* Clock.currentTimeMillis),
      }
      const headers = {
        authorization: `Bearer ${Redacted.value(key)}`,
        "content-type": "application/json",
        [HEADERS.whole]: "1",
        // The server checks the claims, and says which one is wrong.
        [HEADERS.caller]: encodeURIComponent(JSON.stringify(claims)),
        ...(effect !== "reads" && { [HEADERS.requestId]: crypto.randomUUID() }),
      }
      const unreachable = (why: string) =>
        new ServerUnreachable({ message: `cannot reach ${url}: ${why}`, hint: command`backend status` })
      const patienceMs = bulk || effect === "destroys" ? BULK_TIMEOUT_MS : TIMEOUT_MS
      return yield* callHttp({ url: target.href, headers, body, timeoutMs: Infinity, mostBytes: Infinity }).pipe(
        Effect.mapError(({ why }) =>
          unreachable(why.includes("wrong version number") ? "it speaks plain HTTP, not https" : why),
        ),
        Effect.flatMap(({ status, text }) => answerIn(url, status, text)),
        // Each try carries the same request id, so a write applies once. Erasing also erases those ids, so it is tried once.
        Effect.retry(
          backoff<Fault>({
            attempts: effect === "destroys" ? 1 : 5,
            firstMs: 60,
            longestMs: 1000,
            isTransient: ({ errorClass }) => errorClass === "unavailable",
          }),
        ),
        Effect.timeoutFail({
          duration: patienceMs,
          onTimeout: () => unreachable(`no answer in ${patienceMs / 1000} s`),
        }),
        inRealTime,
      )
    })

/** Sends an effect's operations to one server, whatever the settings say: to a given project, else the caller's. */
export const onServer =
  (login: Login, project?: string) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | Caller | Store | Projects> =>
    effect.pipe(
      Effect.provide(layerOnServer({ url: login.url, send: sendTo(login) })),
      Effect.updateService(Caller, (caller) =>
        project === undefined
          ? caller
          : { ...caller, project: { ref: project, source: "--project" }, repository: Effect.succeedNone },
      ),
    )
