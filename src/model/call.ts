// One paid call to a provider: its reservation, time limit, back-off and errors.

import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { command, messageOf } from "../contract/mod.ts"
import { backoff, MINUTE_MS, oneLine, recordOf, retryAfterSeconds, utf8Length } from "../platform/mod.ts"
import type { Budget } from "./budget.ts"
import type { Billed } from "./clients.ts"
import type { Endpoint } from "./endpoint.ts"
import {
  AnswerMalformed,
  type CallError,
  ModelMisconfigured,
  ModelUnavailable,
  RequestRejected,
  type Usage,
} from "./errors.ts"

export type CostOf = (usage: Usage) => number

/** For plans. A ceiling needs a bound, not a guess: see `mostTokensIn`. */
export const likelyTokensIn = (characters: number): number => Math.ceil(characters / 4)

/** No tokenizer makes more tokens than there are bytes. */
export const mostTokensIn = (text: string): number => utf8Length(text)

interface Failure {
  readonly error: CallError
  /** The provider may have done the work, and so may charge for it. */
  readonly maybeBilled: boolean
  readonly transient: boolean
  readonly askedSeconds?: number
}

const HttpFailure = Schema.Struct({
  statusCode: Schema.Number,
  responseHeaders: Schema.optional(recordOf(Schema.String)),
})

const causesOf = (error: unknown): ReadonlyArray<unknown> =>
  error instanceof Error && error.cause ? [error, ...causesOf(error.cause)] : [error]

const neverConnected = (cause: unknown): boolean =>
  Predicate.hasProperty(cause, "code") && /REFUSED|NOTFOUND|EAI_AGAIN|UNREACH|CERT|SSL/.test(String(cause.code))

const describe = ({ id, baseUrl, provider }: Endpoint): string => `${id} at ${baseUrl ?? provider}`

const classify = (endpoint: Endpoint, thrown: unknown): Failure => {
  // Servers quote the key back when they reject it.
  const said = (text: string) =>
    oneLine(endpoint.apiKey ? text.replaceAll(Redacted.value(endpoint.apiKey), "[redacted]") : text).slice(0, 300)
  const malformed = () => ({
    error: new AnswerMalformed({ message: `${describe(endpoint)} sent a reply that is not in its API's format` }),
    maybeBilled: true,
    transient: false,
  })
  if (thrown instanceof Error && thrown.name === "AI_InvalidResponseDataError") return malformed()
  if (!Schema.is(HttpFailure)(thrown)) {
    const causes = causesOf(thrown)
    const reached = !causes.some(neverConnected)
    const message = `cannot reach ${describe(endpoint)}: ${said(messageOf(causes.at(-1)))}`
    return { error: new ModelUnavailable({ message }), maybeBilled: reached, transient: reached }
  }
  const status = thrown.statusCode
  if (status < 300) return malformed()
  const message = `${describe(endpoint)} answered ${status}: ${said(messageOf(thrown))}`
  if (status === 408 || status === 429 || status >= 500) {
    const error = new ModelUnavailable({ message })
    return { error, maybeBilled: false, transient: true, askedSeconds: retryAfterSeconds(thrown.responseHeaders) }
  }
  const error = [400, 413, 422].includes(status)
    ? new RequestRejected({ message })
    : new ModelMisconfigured({ message, hint: command`config show` })
  return { error, maybeBilled: false, transient: false }
}

export interface Call<A> {
  readonly endpoint: Endpoint
  readonly send: (signal: AbortSignal) => Promise<A>
  /** The most that the provider could count. It also stands for any count that is not reported. */
  readonly atMost: Usage
  readonly guard: { readonly budget: Budget; readonly costOf: CostOf } | undefined
  readonly attempts: number
  readonly timeout: Duration.DurationInput
}

export const call = <A extends Billed>({
  endpoint,
  send,
  atMost,
  guard,
  attempts,
  timeout,
}: Call<A>): Effect.Effect<{ readonly reply: A; readonly usage: Usage }, CallError> => {
  const tooSlow = (): Failure => ({
    error: new ModelUnavailable({ message: `${describe(endpoint)} did not answer in ${Duration.format(timeout)}` }),
    maybeBilled: true,
    transient: false,
  })
  const sent = Effect.tryPromise({ try: send, catch: (thrown) => classify(endpoint, thrown) }).pipe(
    Effect.timeoutFail({ duration: timeout, onTimeout: tooSlow }),
    Effect.map((reply) => ({
      reply,
      usage: {
        inputTokens: reply.inputTokens ?? atMost.inputTokens,
        outputTokens: reply.outputTokens ?? atMost.outputTokens,
      },
    })),
  )
  const guarded: Effect.Effect<Effect.Effect.Success<typeof sent>, Failure | CallError> = guard?.budget.spend(
    guard.costOf(atMost),
    sent,
    Exit.match({
      onSuccess: ({ usage }) => guard.costOf(usage),
      onFailure: (cause) =>
        Option.exists(Cause.failureOption(cause), ({ maybeBilled }) => !maybeBilled) ? 0 : guard.costOf(atMost),
    }),
  ) ?? sent

  const retries = backoff<Failure | CallError>({
    attempts,
    firstMs: 1000,
    longestMs: MINUTE_MS,
    isTransient: (failure) => "error" in failure && failure.transient,
    askedSeconds: (failure) => ("error" in failure ? failure.askedSeconds : undefined),
  })
  return Effect.mapError(Effect.retry(guarded, retries), (failure) => ("error" in failure ? failure.error : failure))
}
