// Where the portable part of an operation runs: in this process, or on a server.
import * as Arr from "effect/Array"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Description } from "./description.ts"
import { type Fault, faults, ServerMismatch } from "./faults.ts"
import { type ErrorOf, type Problem, type ProblemType, Unrecognized } from "./problem.ts"

export type Raises<Errors extends ReadonlyArray<ProblemType>> = ErrorOf<Errors> | Fault

/** The part of an operation that needs only a store. */
export interface Portable<Input, Encoded, Output, Errors extends ReadonlyArray<ProblemType>, R> extends Description {
  readonly input: Schema.Schema<Input, Encoded>
  /** Plain JSON: what `run` returns is what `--json` prints. */
  readonly output: Schema.Schema<Output>
  /** Every error that the caller can cause. Failing with one that is not listed does not compile. */
  readonly errors: Errors
  run(input: NoInfer<Input>): Effect.Effect<NoInfer<Output>, NoInfer<Raises<Errors>>, R>
}

type Dispatch = <Input, Encoded, Output, Errors extends ReadonlyArray<ProblemType>, R>(
  portable: Portable<Input, Encoded, Output, Errors, R>,
  input: Input,
) => Effect.Effect<Output, Raises<Errors>, R>

export const inProcess: Dispatch = (portable, input) => portable.run(input)

/** Runs portable parts. A server's layer replaces it along with the `Store`. */
export class Dispatcher extends Context.Reference<Dispatcher>()("orlop/Dispatcher", {
  defaultValue: () => inProcess,
}) {}

/** Posts an operation's encoded input to a server, and gives its answer. */
export type Send = (operation: Description, input: unknown) => Effect.Effect<unknown, Fault>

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

/** The server runs the same definition, and so fails with the same errors. */
export const sendingBy =
  (send: Send): Dispatch =>
  (portable, input) =>
    Effect.gen(function* () {
      const encoded = yield* Effect.orDie(Schema.encode(portable.input)(input))
      const answer = yield* Effect.mapError(send(portable, encoded), recognized([...portable.errors, ...faults]))
      return yield* Effect.mapError(
        Schema.decodeUnknown(portable.output, { onExcessProperty: "preserve", propertyOrder: "original" })(answer),
        () =>
          new ServerMismatch({
            message: `the server's answer to ${portable.path} is not what this Orlop expects; run the same version on both`,
          }),
      )
    })
