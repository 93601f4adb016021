import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Description } from "./description.ts"
import type { Fault } from "./faults.ts"
import { type ErrorOf, type Problem, type ProblemType, Unrecognized } from "./problem.ts"

/** The Orlop server that this machine can reach. While it is active, the portable part of an operation runs there. */
export class Remote extends Context.Tag("orlop/Remote")<
  Remote,
  {
    readonly active: boolean
    /** Known while it is active, if there is a login. */
    readonly url: string | undefined
    /** This process is in an agent's sandbox, and `send` reaches the user's usual store through a relay outside. */
    readonly isRelay?: boolean
    readonly send: (operation: Description, input: unknown) => Effect.Effect<unknown, Fault>
  }
>() {}

export const activeRemote: Effect.Effect<Option.Option<Remote["Type"]>> = Effect.contextWith(
  (context: Context.Context<never>) => Option.filter(Context.getOption(context, Remote), ({ active }) => active),
)

export const isSandboxed: Effect.Effect<boolean> = Effect.map(
  activeRemote,
  Option.exists(({ isRelay }) => isRelay === true),
)

/** Runs an effect against the server, or against this machine's own store, whatever the settings say. */
export const withRemote =
  (active: boolean) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.flatMap(
      Effect.serviceOption(Remote),
      Option.match({
        onNone: () => effect,
        onSome: (remote) => Effect.provideService(effect, Remote, { ...remote, active }),
      }),
    )

/** Makes what a server reported an instance of the one of `types` whose code and facts it has, if any is. */
export const recognized =
  <Types extends ReadonlyArray<ProblemType>>(types: Types) =>
  (fault: Fault): ErrorOf<Types> | Fault => {
    if (!(fault instanceof Unrecognized)) return fault
    const { code, facts, message, missing, hint, detail } = fault
    const isListed = (problem: Problem): problem is ErrorOf<Types> => types.some((type) => problem instanceof type)
    const decoded = Arr.findFirst(types, (type) =>
      type.code === code ? type.decode({ ...facts, message, missing, hint, detail }) : Option.none(),
    )
    return Option.getOrElse(Option.filter(decoded, isListed), () => fault)
  }
