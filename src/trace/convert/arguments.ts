import type { Redact } from "../../model/mod.ts"
import { isObject, type JsonObject } from "./json.ts"

/** A text is judged under its name, since only that makes a secret of the value in `{"password": "hunter"}`. */
const redactedText = (name: string, text: string, redact: Redact): string => {
  const [opening, safe] = [`${name}: "`, redact(text)]
  // The rules read a named value as one line, so a longer one is judged by its start.
  const [start = "", ...rest] = safe.split("\n")
  if (rest.length > 0) return redactedText(name, start, redact) === start ? safe : redactedText(name, start, redact)
  const named = redact(`${opening}${safe}"`)
  return named.startsWith(opening) && named.endsWith('"') ? named.slice(opening.length, -1) : safe
}

const redactedValue = (name: string, value: unknown, redact: Redact): unknown => {
  if (typeof value === "string") return redactedText(name, value, redact)
  if (typeof value === "number") {
    const safe = redactedText(name, String(value), redact)
    return safe === String(value) ? value : safe
  }
  // In a command's words, a flag names the word after it.
  const nameAt = (before: unknown) => (typeof before === "string" && /^--\w/.test(before) ? before.slice(2) : name)
  if (Array.isArray(value)) return value.map((item, at) => redactedValue(nameAt(value[at - 1]), item, redact))
  return isObject(value) ? redactedArguments(value, redact) : value
}

/** A tool call's arguments without their secrets. */
export const redactedArguments = (input: JsonObject, redact: Redact): JsonObject =>
  Object.fromEntries(Object.entries(input).map(([name, value]) => [name, redactedValue(name, value, redact)]))
