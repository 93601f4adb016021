import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Scope } from "effect/Scope"
import type { Services } from "../../catalogue.ts"
import type { Fault } from "../../contract/mod.ts"
import type { Commands } from "../cli/commands.ts"
import type { Core } from "./core.ts"

export type AnyLayer = Layer.Layer<never, Fault, Core | Commands | Services>

/** A host that answers many calls provides this, to build each service's layer once and not for every call. */
export class SharedLayers extends Context.Tag("orlop/SharedLayers")<
  SharedLayers,
  (layer: AnyLayer) => Effect.Effect<Context.Context<never>, Fault, Core | Commands | Services>
>() {
  static readonly make: Effect.Effect<SharedLayers["Type"], never, Scope> = Effect.gen(function* () {
    const scope = yield* Effect.scope
    const memo = yield* Layer.makeMemoMap
    // The memo map alone would leave a finalizer on the scope for every call.
    const built = new Map<AnyLayer, Context.Context<never>>()
    return (layer) =>
      Effect.orElse(Effect.fromNullable(built.get(layer)), () =>
        Effect.tap(Layer.buildWithMemoMap(layer, memo, scope), (own) => built.set(layer, own)),
      )
  })
}
