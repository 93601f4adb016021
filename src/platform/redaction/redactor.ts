import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { loadRedactor } from "./mod.ts"
import type { Redact } from "./rule.ts"

/** Removes secrets from text before it is stored, shown in a report or sent anywhere. */
export class Redactor extends Context.Tag("orlop/Redactor")<
  Redactor,
  {
    /** Loads the rules on first use. The function is pure, so get it before a transaction and use it anywhere. */
    readonly load: Effect.Effect<Redact>
  }
>() {
  static readonly layer: Layer.Layer<Redactor> = Layer.succeed(this, {
    load: loadRedactor,
  })
}
