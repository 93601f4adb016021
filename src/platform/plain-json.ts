// Reading JSON that has no stable schema, such as transcripts and hook events. The launcher bundles this, so it
// imports nothing.

export type JsonObject = Readonly<Record<string, unknown>>

const NOTHING: JsonObject = {}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value)

export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : NOTHING)

export const listOf = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])

export const objectsOf = (value: unknown): ReadonlyArray<JsonObject> => listOf(value).filter(isObject)

/** A string that is not empty. */
export const textOf = (value: unknown): string | null => (typeof value === "string" && value !== "" ? value : null)

export const integerOf = (value: unknown): number | null =>
  typeof value === "number" && Number.isSafeInteger(value) ? value : null

/** Far above any real request, and low enough that sums stay exact. */
const MOST_TOKENS = 1e12

/** A gateway may write a count as text. */
export const tokensOf = (value: unknown): number => {
  const count = typeof value === "string" ? Number(value) : value
  return typeof count === "number" && count > 0 && count < MOST_TOKENS ? Math.round(count) : 0
}

const LAST_INSTANT = Date.UTC(9999, 0)

/** Read as milliseconds, a smaller number would be before 1974. */
const MOST_EPOCH_SECONDS = 1e11

/** Epoch milliseconds, from those, from epoch seconds or from text. A time without a zone is UTC. */
export const instantOf = (value: unknown): number | null => {
  const instant =
    typeof value === "string"
      ? Date.parse(/:\d\d(?:\.\d+)?$/.test(value) && !/[+-]\d\d:\d\d$/.test(value) ? `${value}Z` : value)
      : typeof value === "number" && value < MOST_EPOCH_SECONDS
        ? value * 1000
        : value
  return typeof instant === "number" && instant >= 0 && instant < LAST_INSTANT ? Math.floor(instant) : null
}

export const parseJson = (text: string): unknown => {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export const field = (value: unknown, name: string): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined

/** The first of these fields that is text. */
export const textField = (value: unknown, ...names: ReadonlyArray<string>): string | undefined =>
  names.map((name) => field(value, name)).find((found) => typeof found === "string")

/** An object that was sent as JSON text. Anything else stays as it is. */
export const unpacked = (value: unknown): unknown =>
  typeof value === "string" && value.startsWith("{") ? (parseJson(value) ?? value) : value

/** A text as it is, and anything else as JSON. */
export const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value))

const withSortedKeys = (_: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** JSON with its keys in one order, so that equal values give equal bytes. */
export const canonical = (value: unknown, indent?: number): string => JSON.stringify(value, withSortedKeys, indent)

/** JSON text that strict parsers accept: a lone surrogate becomes U+FFFD. */
export const jsonText = (value: unknown): string => {
  const text = JSON.stringify(value) ?? "null"
  return text.includes("\\ud")
    ? text.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped.length === 2 ? escaped : "\ufffd"))
    : text
}

/** The object without its absent fields, or `undefined` if none is left. */
export const present = (fields: JsonObject): JsonObject | undefined => {
  let kept: Record<string, unknown> | undefined
  for (const key in fields) {
    if (fields[key] === undefined || fields[key] === null) continue
    kept ??= {}
    kept[key] = fields[key]
  }
  return kept
}

/** Texts with a blank line between them, empty ones left out. */
export const joined = (...parts: ReadonlyArray<string | null | undefined | false>): string => {
  let text = ""
  for (const part of parts) if (part) text = text === "" ? part : `${text}\n\n${part}`
  return text
}
