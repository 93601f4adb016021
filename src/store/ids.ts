import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"

/** Identifiers that are unique but not secret. */
export class Ids extends Context.Tag("orlop/Ids")<Ids, { readonly hex: (digits: number) => Effect.Effect<string> }>() {
  static readonly random: Ids["Type"] = {
    hex: (digits) =>
      Effect.sync(() =>
        Array.from(crypto.getRandomValues(new Uint8Array(digits)), (byte) => (byte % 16).toString(16)).join(""),
      ),
  }

  static readonly seeded = (seed: number): Ids["Type"] => {
    const digit = Effect.map(Random.make(seed).nextIntBetween(0, 16), (value) => value.toString(16))
    return { hex: (digits) => Effect.map(Effect.replicateEffect(digit, digits), (all) => all.join("")) }
  }
}
