import * as JSONSchema from "effect/JSONSchema"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { parametersOf } from "../contract/mod.ts"

export type JsonSchema = Readonly<Record<string, unknown>>

/** Effect titles and describes every refinement after itself, which tells a reader nothing. */
const withoutNoise = (value: unknown): unknown => {
  if (Array.isArray(value)) return value.map(withoutNoise)
  if (!Predicate.isRecord(value)) return value
  const isNoise = (key: string, item: unknown) =>
    typeof item === "string" && (key === "title" || key === "$id" || (key === "description" && "title" in value))
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (isNoise(key, item) ? [] : [[key, withoutNoise(item)]])),
  )
}

const record = (value: unknown): JsonSchema => (Predicate.isRecord(value) ? value : {})

/** A Schema as JSON Schema 2020-12, with nothing left to look up. */
export const jsonSchemaOf = ({ ast }: Schema.Schema.Any): JsonSchema => {
  const definitions = {}
  const inline = (value: unknown, within: ReadonlyArray<string>): unknown => {
    if (Array.isArray(value)) return value.map((item) => inline(item, within))
    if (!Predicate.isRecord(value)) return value
    const { $ref, ...rest } = value
    if (typeof $ref !== "string")
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inline(item, within)]))
    const name = decodeURIComponent($ref.replace("#/$defs/", ""))
    // A type that holds itself is left open at the second level.
    return within.includes(name) ? rest : { ...record(inline(record(definitions)[name], [...within, name])), ...rest }
  }
  return record(withoutNoise(inline(JSONSchema.fromAST(ast, { definitions, target: "openApi3.1" }), [])))
}

/** The JSON Schema of an operation's input, with only the fields that `keep` accepts. */
export const inputSchemaOf = (schema: Schema.Schema.Any, keep: (field: string) => boolean): JsonSchema => {
  const all = record(jsonSchemaOf(schema).properties)
  const fields = parametersOf({ args: schema }).filter(({ field }) => keep(field))
  const required = fields.flatMap(({ field, required }) => (required ? [field] : []))
  return {
    type: "object",
    properties: Object.fromEntries(
      fields.map(({ field, description }) => [field, { ...record(all[field]), ...(description && { description }) }]),
    ),
    ...(required.length > 0 && { required }),
  }
}
