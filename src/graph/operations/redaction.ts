import * as Effect from "effect/Effect"
import type { Redactor } from "../../contract/mod.ts"
import { loadRedact, type Redact, redactValue } from "../../platform/mod.ts"
import { DEEPEST_OPERATION, typeOf } from "../rules/ontology.ts"

/** Fields whose own field names are free, and so may say that a value is a secret: `{"password": "…"}`. */
const FREE_FORM = new Set(["properties", "extra", "metadata", "external_ids", "patch", "code_scope", "value"])

/** In `code:auth-token:src/v2.ts` the colon parts a key. It does not give a token its value. */
const isKey = (text: string) =>
  /^[a-z_]+:\S+$/.test(text) && !text.includes("://") && (text.startsWith("claim:") || typeOf(text) !== "Observation")

/** Redacts every string of a JSON value, and copies only the parts that change. It stops at a depth that validation, which comes next, refuses. */
export const redactJson = (redact: Redact, json: unknown): unknown => {
  const seen = new Map<string, string>()
  // No token is this short, and most parts of keys are.
  const part = (value: string): string => (/^[\w-]{0,15}$/.test(value) ? value : redact(value))
  const text = (value: string): string => {
    const known = seen.get(value)
    if (known !== undefined) return known
    const safe = isKey(value) ? value.split(":").map(part).join(":") : redact(value)
    seen.set(value, safe)
    return safe
  }
  const named = (name: string, value: string): string => {
    const [label, safe] = [`${name}=`, text(value)]
    const inContext = text(label + safe)
    return inContext.startsWith(label) ? inContext.slice(label.length) : safe
  }
  const walk = (value: unknown, depth: number, isFree: boolean): unknown => {
    if (typeof value === "string") return text(value)
    if (typeof value !== "object" || value === null) return value
    if (depth === 2 * DEEPEST_OPERATION) return "[nested too deeply]"
    if (Array.isArray(value)) {
      const safe = value.map((item) => walk(item, depth + 1, isFree))
      return safe.every((item, at) => item === value[at]) ? value : safe
    }
    // An instance, such as a `URL`, may hold text that only its `toJSON` shows.
    let needsCopy = Object.getPrototypeOf(value) !== Object.prototype
    const entries = Object.entries(value).map(([name, item]) => {
      const safeName = text(name)
      const safeItem =
        isFree && typeof item === "string" ? named(name, item) : walk(item, depth + 1, isFree || FREE_FORM.has(name))
      needsCopy ||= safeName !== name || safeItem !== item
      return [safeName, safeItem] as const
    })
    const safe = needsCopy ? Object.fromEntries(entries) : value
    // In `{"name": "DB_PASSWORD", "value": "…"}` only the field beside it tells.
    return isFree && Object.keys(safe).some((name) => /value$/i.test(name)) ? redactValue(safe, text) : safe
  }
  return walk(json, 0, false)
}

/** A batch without its secrets. Call it before the transaction that stores the batch. */
export const redactBatch = (batch: unknown): Effect.Effect<unknown, never, Redactor> =>
  Effect.map(loadRedact, (redact) => redactJson(redact, batch))
