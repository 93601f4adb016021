import * as Effect from "effect/Effect"
import { Redactor } from "../../contract/mod.ts"
import type { Redact } from "./rule.ts"
import { redactorWith } from "./text.ts"
import { redactValue } from "./values.ts"

export { REDACTED, type Redact } from "./rule.ts"
export { SECRET_CLUE } from "./text.ts"
export { redactJsonText, redactValue } from "./values.ts"

/** For pure code that needs one result whatever has been loaded. It misses only the tokens of the rarer vendors. */
export const redactByOwnRules: Redact = redactorWith((text) => text)

/** Whether `shown` is `stored`, with or without its secrets. */
export const standsFor = (shown: string, stored: string): boolean =>
  shown === stored || shown === redactByOwnRules(stored)

let whole: Redact | undefined

/** Every rule. Only the first call waits, so a host that cannot wait inside a transaction makes it beforehand. */
export const loadRedactor: Effect.Effect<Redact> = Effect.suspend(() =>
  whole
    ? Effect.succeed(whole)
    : Effect.promise(async () => (whole = redactorWith((await import("./vendors.ts")).redactVendorTokens))),
)

/** Does pure work that redacts. The vendors' rules are loaded, and the work done again, only if a text calls for them. */
const redacting = <A>(work: (redact: Redact) => A): Effect.Effect<A> =>
  Effect.suspend(() => {
    let needsVendors = false
    const noting: Redact = (text) => {
      needsVendors = true
      return text
    }
    const result = work(whole ?? redactorWith(noting))
    return needsVendors ? Effect.map(loadRedactor, work) : Effect.succeed(result)
  })

/** A text or a JSON value without its secrets. Fields named in `except` are left alone. */
export const withoutSecrets = <A>(value: A, except?: ReadonlyArray<string>): Effect.Effect<A> =>
  redacting((redact) => redactValue(value, redact, except))

export const redactor: Redactor["Type"] = { load: loadRedactor, withoutSecrets }

/** The redactor in force, which `--raw` replaces. */
export const loadRedact: Effect.Effect<Redact, never, Redactor> = Effect.flatMap(Redactor, ({ load }) => load)
