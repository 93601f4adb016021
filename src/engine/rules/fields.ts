import * as Schema from "effect/Schema"
import { canonical, recordOf, sha256 } from "../../platform/mod.ts"

export const fingerprint = (value: unknown): string => sha256(canonical(value))

export const Id = Schema.String.pipe(
  Schema.filter((id) => /^[^\s*?]{1,200}$/.test(id) || "must be an exact id, with no space or wildcard"),
)

/** UTC, as `isoTime` writes it. */
export const Time = Schema.String

export const Values = recordOf(Schema.Unknown)
export type Values = typeof Values.Type

export const PrivacyClass = Schema.Literal("public", "local", "sensitive", "camera")
export type PrivacyClass = typeof PrivacyClass.Type

export const DEFAULT_PRIVACY: ReadonlyArray<PrivacyClass> = ["public", "local"]

export const RiskClass = Schema.Literal("read_only", "low", "medium", "high")
export type RiskClass = typeof RiskClass.Type

export const isAboveLow = (risk: RiskClass): boolean => risk === "medium" || risk === "high"

export const Limits = recordOf(
  Schema.Struct({ min: Schema.optional(Schema.Finite), max: Schema.optional(Schema.Finite) }),
)

/** A list that may be left out. */
export const listOf = <A, I>(item: Schema.Schema<A, I>) => orDefault(Schema.Array(item), [])

export const orDefault = <A, I>(schema: Schema.Schema<A, I>, value: NoInfer<A>) =>
  Schema.optionalWith(schema, { default: () => value })

/** The reasons whose rule is broken, from a list of `broken && reason`. */
export const reasons = (...checks: ReadonlyArray<string | false | undefined>): ReadonlyArray<string> =>
  checks.filter((check) => typeof check === "string")
