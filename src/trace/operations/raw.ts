import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import { marked, toggle } from "../../contract/mod.ts"
import { Redactor } from "../../platform/mod.ts"

export const rawField = { raw: marked("secrets", toggle("leave secrets in")) }

/** With `raw`, nothing that `work` reads is redacted. */
export const rawIf =
  (raw: boolean) =>
  <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    raw ? Effect.provideService(work, Redactor, { load: Effect.succeed(identity) }) : work
