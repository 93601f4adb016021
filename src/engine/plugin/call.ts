import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { messageOf } from "../../contract/mod.ts"
import { oneLine } from "../../platform/mod.ts"
import { RoleFailed } from "../errors.ts"
import { decodeJson } from "../rules/decoding.ts"
import type { Role } from "./api.ts"

export const ROLE_TIMEOUT_MS = 30_000

const failure = (role: Role, what: string) => new RoleFailed({ message: oneLine(`${role.id} ${what}`).slice(0, 500) })

/** Calls into a plugin, which may throw, reject or never answer. */
export const invoke = <A>(
  role: Role,
  run: () => A | PromiseLike<A>,
  timeoutMs = ROLE_TIMEOUT_MS,
): Effect.Effect<A, RoleFailed> => {
  const threw = (cause: unknown) => failure(role, `failed: ${messageOf(cause)}`)
  return Effect.flatMap(Effect.try({ try: run, catch: threw }), (answer) =>
    Predicate.isPromiseLike(answer)
      ? Effect.timeoutFail(Effect.tryPromise({ try: async (): Promise<A> => answer, catch: threw }), {
          duration: timeoutMs,
          onTimeout: () => failure(role, `did not answer in ${timeoutMs / 1000} s`),
        })
      : Effect.succeed(answer),
  )
}

/** As `invoke`, with copies passed both ways, so that the plugin shares no object with the engine. */
export const ask = <Input, A, I>(
  role: Role,
  input: Input,
  run: (input: Input) => unknown,
  answer: Schema.Schema<A, I>,
  timeoutMs?: number,
): Effect.Effect<A, RoleFailed> =>
  Effect.flatMap(
    invoke(role, () => run(structuredClone(input)), timeoutMs),
    (given) =>
      Either.try({ try: () => JSON.stringify(given ?? null), catch: (cause) => [messageOf(cause)] }).pipe(
        Either.flatMap((text) => decodeJson(answer, text)),
        Either.mapLeft((issues) => failure(role, `gave an invalid answer: ${issues.join("; ")}`)),
      ),
  )
