import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

export type Redact = (text: string) => string

/** Removes secrets from text before it is stored, shown in a report or sent anywhere. `platform/` has the rules. */
export class Redactor extends Context.Tag("orlop/Redactor")<
  Redactor,
  {
    /** Loads the rules on first use. The function is pure, so get it before a transaction and use it anywhere. */
    readonly load: Effect.Effect<Redact>
    /** A text or a JSON value without its secrets. Fields named in `except` are left alone. */
    readonly withoutSecrets: <A>(value: A, except?: ReadonlyArray<string>) => Effect.Effect<A>
  }
>() {}
