import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

/**
 * For a layer whose code loads on first use: runs that code on the services that the layer was built with. The layer
 * may outlive a call, so the services of the call itself come first.
 */
export const lazilyOn =
  <Has>(built: Context.Context<Has>) =>
  <Code, A, E, R>(
    load: () => Promise<Code>,
    use: (code: Code) => Effect.Effect<A, E, R>,
  ): Effect.Effect<A, E, Exclude<R, Has>> =>
    Effect.contextWithEffect((call: Context.Context<never>) =>
      Effect.provide(Effect.flatMap(Effect.promise(load), use), Context.merge(built, call)),
    )
