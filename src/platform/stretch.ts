import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"

/** Lets a signal kill the process until the scope closes. Only a host that handles signals provides it. */
export class FatalSignals extends Context.Reference<FatalSignals>()("orlop/FatalSignals", {
  defaultValue: (): { readonly allow: Effect.Effect<unknown, never, Scope.Scope> } => ({ allow: Effect.void }),
}) {}

/**
 * For a command that winds down by itself and then answers. Until the scope closes, the first signal does not interrupt
 * it, but ends the wait that this gives. A second signal does interrupt it.
 */
export class StopSignal extends Context.Reference<StopSignal>()("orlop/StopSignal", {
  defaultValue: (): Effect.Effect<Effect.Effect<void>, never, Scope.Scope> => Effect.succeed(Effect.never),
}) {}

/**
 * For one long call, native or pure, during which no signal could be handled. A signal then kills the process on the
 * spot, so nothing may be under way that needs tidying up.
 */
export const inOneStretch = <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.flatMap(FatalSignals, ({ allow }) =>
    Effect.scopedWith((scope) => Effect.zipRight(Scope.extend(allow, scope), work)),
  )

/** `map` for a long list. Between two items, a signal or another request can have its turn. */
export const mapInTurns = <A, B>(items: Iterable<A>, transform: (item: A) => B): Effect.Effect<ReadonlyArray<B>> =>
  Effect.forEach(items, (item) => Effect.sync(() => transform(item)))
