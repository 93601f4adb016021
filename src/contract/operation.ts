import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { accessOf, type Description, Lengthy, type Reach } from "./description.ts"
import { Dispatcher, type Portable, type Raises } from "./dispatcher.ts"
import type { Fault } from "./faults.ts"
import { nestsDeeperThan } from "./nesting.ts"
import { entering, leaving } from "./outbound.ts"
import { CallerIsAgent, personOnlyPart, requirePerson } from "./person.ts"
import { BadUsage, type Problem, type ProblemType } from "./problem.ts"
import type { Redactor } from "./redactor.ts"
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
  /** Fields that ask for something else, so that with any of them `textDefaults` do not apply. */
  readonly overrideTextDefaults?: ReadonlyArray<Field>
}

/** The arguments for an answer that will be read as text, by a person or a model. */
export const withTextDefaults = (
  { textDefaults, overrideTextDefaults = [] }: Spelling = {},
  given: Readonly<Record<string, unknown>>,
): Readonly<Record<string, unknown>> =>
  overrideTextDefaults.some((field) => given[field]) ? given : { ...textDefaults, ...given }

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
  /** After how many milliseconds the command line runs it again, until it is stopped. Other hosts answer once. */
  repeatsAfter?(args: Args): number | undefined
  /** The text is a document for another program, so it is left untouched unless stdout is a terminal. */
  readonly verbatim?: boolean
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
export interface Operation<Call = unknown, Output = unknown, E = Problem, R = unknown, PortableR = R>
  extends Description,
    Presentation<Output, unknown> {
  /** What a caller on this machine passes: the local step's arguments, else the same as `input`. */
  readonly args: Schema.Schema.Any
  readonly input: Schema.Schema.Any
  readonly output: Schema.Schema.Any
  readonly errors: ReadonlyArray<ProblemType>
  readonly cli?: Spelling
  /** Validates the arguments, then runs the local step and the portable part. */
  call(args: Call): Effect.Effect<Output, E | BadUsage, R | Redactor>
  /** As `call`, for a host, which needs the decoded arguments again to render the answer. */
  execute(args: unknown): Effect.Effect<{ readonly output: Output; readonly args: unknown }, E | BadUsage, R | Redactor>
  /** Validates a portable input and runs the portable part alone, wherever the store is. */
  serve(input: unknown): Effect.Effect<Output, E | BadUsage, PortableR | Redactor>
}

/** Whether it runs on the caller's machine even where the store is on a server. Transcripts are the caller's own. */
type StaysHere<LocalOnly, Reaches> = LocalOnly extends true ? true : Reaches extends "transcripts" ? true : false

/** Any operation that can run on the services `R`. */
export type OperationOn<R> = Operation<never, unknown, Problem, R>

/** Any operation whose portable part can run on the services `R`. */
export type ServedOn<R> = Operation<never, unknown, Problem, unknown, R>

/** Marks a span as an operation's, and says whether it reads, writes or destroys. */
export const OPERATION_ATTRIBUTE = "orlop.effect"

/** With tracing off, `withSpan` would still make a span that does nothing, which a busy server feels. */
const spanFor =
  ({ path, effect }: Description) =>
  <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    FiberRef.getWith(FiberRef.currentTracerEnabled, (isOn) =>
      isOn
        ? Effect.withSpan(work, path, { captureStackTrace: false, attributes: { [OPERATION_ATTRIBUTE]: effect } })
        : work,
    )

const DEEPEST_INPUT = 100

const decoder =
  <A, I>(schema: Schema.Schema<A, I>) =>
  (value: unknown): Effect.Effect<A, BadUsage> =>
    Effect.mapError(Schema.decodeUnknown(schema, { errors: "all", onExcessProperty: "error" })(value), (error) => {
      // Wording an issue prints the value, which takes a stack frame for each level.
      if (nestsDeeperThan(DEEPEST_INPUT, value))
        return new BadUsage({ message: `the input nests more than ${DEEPEST_INPUT} levels deep` })
      const issues = ParseResult.ArrayFormatter.formatErrorSync(error)
        // An optional field's schema is a union with `undefined`, which no caller meant.
        .filter(({ message }) => !message.startsWith("Expected undefined"))
        .map(({ path, message }) => ({
          field: String(path[0] ?? "input"),
          message: message.replace(/^Expected ReadonlyArray<.*?>, actual /, "Expected a list, actual "),
        }))
      return new BadUsage({
        message: issues.map(({ field, message }) => `${field}: ${message}`).join("; "),
        detail: { issues },
      })
    })

/** Decodes what a caller gave, unless an agent asks for what is a person's to do. */
const admitter =
  <A, I>(description: Description, schema: Schema.Schema<A, I>) =>
  (value: unknown): Effect.Effect<A, BadUsage | Fault> =>
    Effect.flatMap(CallerIsAgent, (isAgent) => {
      const withheld = isAgent ? personOnlyPart(description, schema, value) : undefined
      const decoded = decoder(schema)(value)
      return withheld === undefined ? decoded : Effect.zipRight(requirePerson(withheld), decoded)
    })

const passOn = <Input, Answer>(input: Input, send: (input: Input) => Answer): Answer => send(input)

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
  const LocalOnly extends boolean = false,
  const Reaches extends Reach = "project",
>(
  definition: Portable<Input, Encoded, Output, Errors, R> &
    Presentation<NoInfer<Output>, NoInfer<Args>> & {
      readonly localOnly?: LocalOnly
      readonly access?: { readonly reach: Reaches }
      readonly cli?: Spelling<NoInfer<keyof ArgsEncoded & string>>
      readonly local: LocalStep<Args, ArgsEncoded, NoInfer<Input>, NoInfer<Output>, NoInfer<Raises<Errors>>, LocalR>
    },
): Operation<ArgsEncoded, Output, Raises<Errors>, R | LocalR, R> & {
  readonly staysHere: StaysHere<LocalOnly, Reaches>
} => {
  const { local } = definition
  const isLengthy = definition.lengthy || definition.effect === "destroys"
  const storing = entering(definition, definition.run)
  const run = isLengthy ? (input: Input) => Effect.provideService(storing(input), Lengthy, true) : storing
  const leave = leaving(definition)
  const staysHere = definition.localOnly === true || accessOf(definition).reach === "transcripts"
  const portable = { ...definition, run }
  const send = (input: Input): Effect.Effect<Output, Raises<Errors>, R | Redactor> =>
    staysHere ? run(input) : Effect.flatMap(Dispatcher, (dispatch) => dispatch(portable, input))
  // A local step may write what it is given to a file, so that has left already, as it would have from a server.
  const sendForStep = local.run === passOn ? send : (input: Input) => leave(input)(send(input))
  const traced = spanFor(definition)
  const execute = (raw: unknown) =>
    Effect.gen(function* () {
      const args = yield* admitter(definition, local.args)(raw)
      const services = yield* Effect.context<R | Redactor>()
      return yield* Effect.map(
        local.run(args, (input) =>
          Effect.mapInputContext(sendForStep(input), (inner: Context.Context<never>) => Context.merge(services, inner)),
        ),
        (output) => ({ output, args }),
      )
    }).pipe(leave(raw), traced)
  return {
    ...definition,
    args: local.args,
    staysHere: staysHere as StaysHere<LocalOnly, Reaches>,
    execute,
    call: (args) => Effect.map(execute(args), ({ output }) => output),
    serve: (input) => Effect.flatMap(admitter(definition, definition.input)(input), send).pipe(leave(input), traced),
  }
}

/** Defines an operation whose arguments are its input. */
export const operation = <
  Input,
  Encoded,
  Output,
  const Errors extends ReadonlyArray<ProblemType>,
  R = never,
  const LocalOnly extends boolean = false,
  const Reaches extends Reach = "project",
>(
  definition: Portable<Input, Encoded, Output, Errors, R> &
    Presentation<NoInfer<Output>, NoInfer<Input>> & {
      readonly localOnly?: LocalOnly
      readonly access?: { readonly reach: Reaches }
      readonly cli?: Spelling<NoInfer<keyof Encoded & string>>
    },
): Operation<Encoded, Output, Raises<Errors>, R> & { readonly staysHere: StaysHere<LocalOnly, Reaches> } =>
  operationWithLocalStep<Input, Encoded, Input, Encoded, Output, Errors, R, never, LocalOnly, Reaches>({
    ...definition,
    local: { args: definition.input, run: passOn },
  })
