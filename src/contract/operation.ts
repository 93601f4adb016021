import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { BadUsage, type Fault, type Problem, type ProblemType } from "./problem.ts"
import type { Style } from "./style.ts"

/** A rectangular answer, for `--format table` and `--format csv`. */
export interface Table {
  readonly columns: ReadonlyArray<string>
  readonly rows: ReadonlyArray<ReadonlyArray<unknown>>
}

/** How argument fields are spelled on a command line. A field not named here is `--its-name`. */
export interface Spelling<Field extends string = string> {
  /** In order. Only the last may be a list. */
  readonly positionals?: ReadonlyArray<Field>
  /** Positionals that may also be given as a flag. */
  readonly alsoFlags?: ReadonlyArray<Field>
  readonly short?: { readonly [Name in Field]?: string }
  /** Further long names. */
  readonly aliases?: { readonly [Name in Field]?: ReadonlyArray<string> }
  /** Switches that also have a `--no-` form. */
  readonly negatable?: ReadonlyArray<Field>
  /** Defaults for text output only, such as a limit where JSON is complete. */
  readonly textDefaults?: { readonly [Name in Field]?: unknown }
}

interface Description {
  /** The words that call it: `task claim`. */
  readonly path: string
  /** One line that says what it does, in lower case and without a full stop. */
  readonly description: string
  readonly effect: "reads" | "writes" | "destroys"
  /** It concerns the caller's own machine only, so no server offers it. */
  readonly localOnly?: boolean
}

type Text = string | ReadonlyArray<string | false | undefined>

interface Presentation<Output, Args> {
  /** Control sequences are stripped from `output` before this sees it. Lines that are not strings are skipped. */
  render(output: Output, style: Style, args: Args): Text
  /** Gives the command `--format auto|table|json|csv`. */
  table?(output: Output): Table
  /** What `--json` prints, where that is only a part of the output. */
  json?(output: Output): unknown
  /** True when the answer names something that it left out: exit 5. */
  isPartial?(output: Output): boolean
  /** The text is a document for another program, so it is left untouched unless stdout is a terminal. */
  readonly verbatim?: boolean
}

type Raises<Errors extends ReadonlyArray<ProblemType>> = InstanceType<Errors[number]> | Fault

interface Definition<Input, Encoded, Output, Errors extends ReadonlyArray<ProblemType>, R> extends Description {
  readonly input: Schema.Schema<Input, Encoded>
  /** Plain JSON: what `run` returns is what `--json` prints. */
  readonly output: Schema.Schema<Output>
  /** Every error that the caller can cause. Failing with one that is not listed does not compile. */
  readonly errors: Errors
  run(input: NoInfer<Input>): Effect.Effect<NoInfer<Output>, NoInfer<Raises<Errors>>, R>
}

/** The part of an operation that needs the caller's machine: its files, git, a shell. */
interface LocalStep<Args, ArgsEncoded, Input, Output, E, R> {
  readonly args: Schema.Schema<Args, ArgsEncoded>
  /** Produces the portable input and hands it to `send`, which reaches the store wherever that is. */
  run(
    args: NoInfer<Args>,
    send: (input: Input) => Effect.Effect<Output, E>,
  ): Effect.Effect<NoInfer<Output>, NoInfer<E>, R>
}

/** One definition, from which every host derives its routes, flags, help and docs. */
export interface Operation<Call = unknown, Output = unknown, E = Problem, R = unknown>
  extends Description,
    Presentation<Output, unknown> {
  /** What a caller on this machine passes: the local step's arguments, else the same as `input`. */
  readonly args: Schema.Schema.Any
  readonly input: Schema.Schema.Any
  readonly output: Schema.Schema.Any
  readonly errors: ReadonlyArray<ProblemType>
  readonly cli?: Spelling
  /** Validates the arguments, then runs the local step and the portable part. */
  call(args: Call): Effect.Effect<Output, E | BadUsage, R>
  /** As `call`, for a host, which needs the decoded arguments again to render the answer. */
  execute(args: unknown): Effect.Effect<{ readonly output: Output; readonly args: unknown }, E | BadUsage, R>
  /** Validates a portable input and runs the portable part alone. */
  serve(input: unknown): Effect.Effect<Output, E | BadUsage, R>
}

/** Any operation that can run on the services `R`. */
export type OperationOn<R> = Operation<never, unknown, Problem, R>

const decoder =
  <A, I>(schema: Schema.Schema<A, I>) =>
  (value: unknown): Effect.Effect<A, BadUsage> =>
    Effect.mapError(Schema.decodeUnknown(schema, { errors: "all", onExcessProperty: "error" })(value), (error) => {
      const issues = ParseResult.ArrayFormatter.formatErrorSync(error)
        // An optional field's schema is a union with `undefined`, which no caller meant.
        .filter(({ message }) => !message.startsWith("Expected undefined"))
        .map(({ path, message }) => ({ field: String(path[0] ?? "input"), message }))
      return new BadUsage({
        message: issues.map(({ field, message }) => `${field}: ${message}`).join("; "),
        detail: { issues },
      })
    })

/** Defines an operation that has a step on the caller's machine. */
export const operationWithLocalStep = <
  Args,
  ArgsEncoded,
  Input,
  Encoded,
  Output,
  const Errors extends ReadonlyArray<ProblemType>,
  R = never,
  LocalR = never,
>(
  definition: Definition<Input, Encoded, Output, Errors, R> &
    Presentation<NoInfer<Output>, NoInfer<Args>> & {
      readonly cli?: Spelling<NoInfer<keyof ArgsEncoded & string>>
      readonly local: LocalStep<Args, ArgsEncoded, NoInfer<Input>, NoInfer<Output>, NoInfer<Raises<Errors>>, LocalR>
    },
): Operation<ArgsEncoded, Output, Raises<Errors>, R | LocalR> => {
  const { local, run } = definition
  const execute = (raw: unknown) =>
    Effect.gen(function* () {
      const args = yield* decoder(local.args)(raw)
      const services = yield* Effect.context<R>()
      const output = yield* local.run(args, (input) => Effect.provide(run(input), services))
      return { output, args }
    }).pipe(Effect.withSpan(definition.path, { captureStackTrace: false }))
  return {
    ...definition,
    args: local.args,
    execute,
    call: (args) => Effect.map(execute(args), ({ output }) => output),
    serve: (input) => Effect.flatMap(decoder(definition.input)(input), run),
  }
}

/** Defines an operation whose arguments are its input. */
export const operation = <Input, Encoded, Output, const Errors extends ReadonlyArray<ProblemType>, R = never>(
  definition: Definition<Input, Encoded, Output, Errors, R> &
    Presentation<NoInfer<Output>, NoInfer<Input>> & { readonly cli?: Spelling<NoInfer<keyof Encoded & string>> },
): Operation<Encoded, Output, Raises<Errors>, R> =>
  operationWithLocalStep<Input, Encoded, Input, Encoded, Output, Errors, R>({
    ...definition,
    local: { args: definition.input, run: (input, send) => send(input) },
  })

/** Gives operations the services that are their own, leaving only those of the host to provide. */
export const provideAll = <Own, Host>(
  layer: Layer.Layer<Own, Fault, Host>,
  operations: ReadonlyArray<OperationOn<NoInfer<Own> | NoInfer<Host>>>,
): ReadonlyArray<OperationOn<Host>> =>
  operations.map((each) => ({
    ...each,
    call: (args) => Effect.provide(each.call(args), layer),
    execute: (args) => Effect.provide(each.execute(args), layer),
    serve: (input) => Effect.provide(each.serve(input), layer),
  }))
