import type * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"

/** The one map from an error's class to its exit code and HTTP status. */
export const errorClasses = {
  failed: { exit: 1, http: 500 },
  refused: { exit: 2, http: 409 },
  not_found: { exit: 3, http: 404 },
  denied: { exit: 4, http: 403 },
  usage: { exit: 64, http: 400 },
  invalid_data: { exit: 65, http: 422 },
  unavailable: { exit: 69, http: 503 },
  needs_operator: { exit: 78, http: 412 },
} as const

/** What kind of failure an error is, which decides its exit code and HTTP status. */
export type ErrorClass = keyof typeof errorClasses

/** Not an error: the answer is delivered, and names what it left out. */
export const partialOutcome = { exit: 5, http: 207 } as const

/** What every error may tell a person. */
const wording = {
  message: Schema.String,
  missing: Schema.optional(Schema.Array(Schema.String)),
  hint: Schema.optional(Schema.String),
}
type Wording = Schema.Struct.Type<typeof wording>

/** An error as callers see it under `--json`. */
export const ProblemJson = Schema.Struct({ error: Schema.String, ...wording, detail: Schema.optional(Schema.Unknown) })
export type ProblemJson = typeof ProblemJson.Type

/** Any error that has a class, for code that only reports it. Its tag is its `error` code on the wire. */
export interface Problem<Class extends ErrorClass = ErrorClass, Code extends string = string>
  extends Cause.YieldableError,
    Wording {
  readonly message: string
  readonly _tag: Code
  readonly errorClass: Class
}

/** The facts that an error gives a program, by name. Of these, `--json` prints only the one named `detail`. */
type Facts = { readonly [name: string]: Schema.Schema.AnyNoContext | Schema.optional<Schema.Schema.AnyNoContext> }

export interface ProblemType<Instance extends Problem = Problem, Fields = never> {
  new (fields: Fields): Instance
  readonly code: Instance["_tag"]
  readonly errorClass: Instance["errorClass"]
  /** An error of this type, if `fields` are what it declares. */
  decode(fields: unknown): Option.Option<Problem>
}

/** The union of the errors that a list of types makes. */
export type ErrorOf<Types extends ReadonlyArray<ProblemType>> = InstanceType<Types[number]>

const problemOfClass = <Class extends ErrorClass>(errorClass: Class) => {
  function define<const Code extends string, Declared extends Facts = Record<never, never>>(
    code: Code,
    facts?: Declared,
  ): ProblemType<Problem<Class, Code> & Schema.Struct.Type<Declared>, Wording & Schema.Struct.Type<Declared>>
  function define(code: string, facts: Facts = {}): ProblemType<Problem, Wording> {
    return class extends Data.TaggedError(code)<Wording> {
      static readonly code = code
      static readonly errorClass = errorClass
      readonly errorClass = errorClass
      // The Schema is made only here, since every command defines dozens of errors and few decode one.
      static decode(fields: unknown) {
        const decoded = Schema.decodeUnknownOption(Schema.Struct({ ...facts, ...wording }))(fields)
        return Option.map(decoded, (known) => new this(known))
      }
    }
  }
  return define
}

export const Failed = /* @__PURE__ */ problemOfClass("failed")
export const Refused = /* @__PURE__ */ problemOfClass("refused")
export const NotFound = /* @__PURE__ */ problemOfClass("not_found")
export const Denied = /* @__PURE__ */ problemOfClass("denied")
export const Usage = /* @__PURE__ */ problemOfClass("usage")
export const InvalidData = /* @__PURE__ */ problemOfClass("invalid_data")
export const Unavailable = /* @__PURE__ */ problemOfClass("unavailable")
export const NeedsOperator = /* @__PURE__ */ problemOfClass("needs_operator")

const Issues = Schema.Struct({ issues: Schema.Array(Schema.Struct({ field: Schema.String, message: Schema.String })) })

/** The arguments are not valid. `detail.issues` names each field at fault. */
export class BadUsage extends Usage("usage", { detail: Schema.optional(Issues) }) {}
export class Unexpected extends Failed("unexpected") {}
export class IoFailed extends Failed("io_failed") {}

/** An error that a server reported and this Orlop has no type for, as when their versions differ. */
export class Unrecognized extends Data.TaggedError("unrecognized")<
  Wording & {
    readonly code: string
    readonly errorClass: ErrorClass
    readonly detail?: unknown
    readonly facts?: object
  }
> {}

/** An error as `--json` prints it. */
export const problemJson = (problem: Problem & { readonly detail?: unknown }): ProblemJson => {
  const { _tag, message, missing, hint, detail } = problem
  return { error: problem instanceof Unrecognized ? problem.code : _tag, message, missing, hint, detail }
}

/** What an error holds beside its tag, its class and its wording. */
export const factsOf = ({ _tag, errorClass, message, missing, hint, ...facts }: Problem): object => facts

/** An error as a client of Orlop's own is told it: with the facts that plain callers are not given. */
export const Reported = Schema.Struct({ ...ProblemJson.fields, facts: Schema.optional(Schema.Object) })

export const reportOf = (problem: Problem): typeof Reported.Type => ({
  ...problemJson(problem),
  facts: factsOf(problem),
})

export const messageOf = (cause: unknown): string => (cause instanceof Error ? cause.message : String(cause))

/** As `messageOf`, for an error that only wraps the real one, as `fetch` and the file system's do. */
export const innerMessageOf = (error: unknown): string =>
  messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error)

/** For `Effect.mapError` on file work: "cannot read PATH: why". */
export const ioFailed =
  (doing: string) =>
  (error: unknown): IoFailed =>
    new IoFailed({ message: `cannot ${doing}: ${innerMessageOf(error)}` })
