import * as Schema from "effect/Schema"
import { marked } from "./marks.ts"

/** An argument that must be given. */
export const required = <A, I>(schema: Schema.Schema<A, I>, description: string) =>
  Schema.propertySignature(schema).annotations({ description })

/** An argument that may be left out. */
export const optional = <A, I>(schema: Schema.Schema<A, I>, description: string) =>
  Schema.optional(schema).annotations({ description })

/** An argument with a default, which help shows. */
export const withDefault = <A, I>(schema: Schema.Schema<A, I>, value: NoInfer<A>, description: string) =>
  Schema.optionalWith(schema, { default: () => value }).annotations({
    description: `${description} (default: ${String(value)})`,
  })

/** A switch, off unless given. */
export const toggle = (description: string) =>
  Schema.optionalWith(Schema.Boolean, { default: () => false }).annotations({ description })

/** An argument that may be given any number of times. */
export const repeated = <A, I>(schema: Schema.Schema<A, I>, description: string) =>
  Schema.optionalWith(Schema.Array(schema), { default: () => [] }).annotations({ description })

export const NoArguments = Schema.Struct({})

export const NonBlank = Schema.String.pipe(Schema.filter((text) => text.trim() !== "" || "must not be blank"))

/** The name under which the caller acts. */
export const actorField = (description: string, schema: Schema.Schema<string> = NonBlank) =>
  marked("actor", optional(schema, description))

/** A date, time or duration, as people type it. */
export const timeField = (description: string, schema: Schema.Schema<string> = Schema.String) =>
  marked("time", optional(schema, description))

/** A folder on the machine that runs the portable part. */
export const folderField = (description: string) => marked("folder", optional(NonBlank, description))

export const textUpTo = (most: number, text: Schema.Schema<string> = NonBlank): Schema.Schema<string> =>
  text.pipe(
    Schema.filter((given) => given.length <= most || `must be at most ${most.toLocaleString("en-US")} characters`),
  )

export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER): Schema.Schema<number> =>
  Schema.Number.pipe(
    Schema.filter(
      (value) =>
        (Number.isInteger(value) && value >= least && value <= most) ||
        `must be a whole number ${most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`}`,
    ),
  )
