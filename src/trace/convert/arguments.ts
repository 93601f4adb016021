import type { Redact } from "../../model/mod.ts"
import { isObject, type JsonObject } from "./json.ts"

/** A text is judged under its name, since only that makes a secret of the value in `{"password": "hunter"}`. */
const redactedText = (name: string, text: string, redact: Redact): string => {
  const [opening, safe] = [`${name}: "`, redact(text)]
  const named = redact(`${opening}${safe}"`)
  return named.startsWith(opening) && named.endsWith('"') ? named.slice(opening.length, -1) : safe
}

const redactedValue = (name: string, value: unknown, redact: Redact): unknown => {
  if (typeof value === "string") return redactedText(name, value, redact)
  if (Array.isArray(value)) return value.map((item) => redactedValue(name, item, redact))
  return isObject(value) ? redactedArguments(value, redact) : value
}

/** A tool call's arguments without their secrets. */
export const redactedArguments = (input: JsonObject, redact: Redact): JsonObject =>
  Object.fromEntries(Object.entries(input).map(([name, value]) => [name, redactedValue(name, value, redact)]))
