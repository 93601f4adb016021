import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"

const idsFrom = (random: Random.Random): Ids["Type"] => ({
  hex: (digits) =>
    Effect.map(Effect.replicateEffect(random.nextIntBetween(0, 16), digits), (values) =>
      values.map((value) => value.toString(16)).join(""),
    ),
})

/** Identifiers that are unique but not secret. */
export class Ids extends Context.Tag("orlop/Ids")<Ids, { readonly hex: (digits: number) => Effect.Effect<string> }>() {
  static readonly layerRandom: Layer.Layer<Ids> = Layer.succeed(this, {
    hex: (digits) =>
      Effect.sync(() =>
        Array.from(crypto.getRandomValues(new Uint8Array(digits)), (byte) => (byte % 16).toString(16)).join(""),
      ),
  })

  static readonly layerSeeded = (seed: number): Layer.Layer<Ids> => Layer.sync(Ids, () => idsFrom(Random.make(seed)))
}
