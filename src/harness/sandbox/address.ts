import * as Effect from "effect/Effect"
import { Machine, sha256 } from "../../platform/mod.ts"
import type { Settings } from "../../project/mod.ts"
import { chosenBackend } from "../../project/mod.ts"

/** A request's file is named `STORE-ID.json`, and its answer's file likewise. */
export const REQUEST_NAME = /^[0-9a-f]{12}-[0-9a-f-]{36}\.json$/

/** The empty file by which an agent says that it has read an answer, which it cannot delete itself. */
export const acknowledgementOf = (name: string): string => `${name}.read`

/** Stands for the store that this process would use. A relay takes only the requests that are meant for its own. */
export const storeAddress: Effect.Effect<string, never, Machine | Settings> = Effect.gen(function* () {
  const { ORLOP_URL, ORLOP_DATABASE_URL } = (yield* Machine).env
  const backend = yield* Effect.orElseSucceed(chosenBackend, () => undefined)
  return sha256(JSON.stringify([backend?.value, ORLOP_URL, ORLOP_DATABASE_URL]), 12)
})

/** How long a request waits to be taken. A relay that has only just been started needs most of it on a busy machine. */
export const TAKEN_WITHIN_MS = 5000

/** After this, whoever wrote a request or waited for an answer has gone. */
export const ABANDONED_AFTER_MS = 30_000
