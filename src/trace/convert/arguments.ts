import type { Redact } from "../../model/mod.ts"
import { isObject, type JsonObject } from "./json.ts"

/** A text is judged under its name, since only that makes a secret of the value in `{"password": "hunter"}`. */
const redactedText = (name: string, text: string, redact: Redact): string => {
  const [opening, safe] = [`${name}: "`, redact(text)]
  // The rules read a named value as one line, so a longer one is judged by its start.
  if (/[\r\n]/.test(safe)) {
    const start = /\S[^\r\n]*/.exec(safe)?.[0] ?? ""
    const judged = redactedText(name, start, redact)
    return judged === start ? safe : judged
  }
  const named = redact(`${opening}${safe}"`)
  const judged = named.startsWith(opening) && named.endsWith('"') ? named.slice(opening.length, -1) : safe
  // A quotation mark in the secret ended it early, and left the rest.
  return judged !== safe && safe.includes('"') ? redactedText(name, safe.replace(/["\\]/g, "_"), redact) : judged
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
  Object.fromEntries(Object.entries(input).map(([name, value]) => [redact(name), redactedValue(name, value, redact)]))
