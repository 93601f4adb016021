// How much of a text, a tool's input or an event is stored.
import { isObject, type JsonObject, jsonText } from "../../platform/mod.ts"
import type { EventRow } from "./rows.ts"

const MOST_STORED_CHARACTERS = 2_000_000
const MOST_EVENT_BYTES = 8192
const MOST_EVENT_CHARACTERS = 2048
const MOST_EVENT_ITEMS = 32

/** A JSON value with each of its strings and lists cut, at any depth. */
const cutDeep = (value: unknown, cutText: (text: string) => string, mostItems?: number): unknown => {
  const cut = (item: unknown): unknown => {
    if (typeof item === "string") return cutText(item)
    if (Array.isArray(item)) return item.slice(0, mostItems).map(cut)
    return isObject(item) ? Object.fromEntries(Object.entries(item).map(([key, each]) => [key, cut(each)])) : item
  }
  return cut(value)
}

export const storedText = (text: string): string =>
  text.length <= MOST_STORED_CHARACTERS
    ? text
    : `${text.slice(0, MOST_STORED_CHARACTERS)}\n[${text.length - MOST_STORED_CHARACTERS} characters omitted]`

/** A tool's input as JSON. `whole` is that JSON uncut, which the caller has already made. */
export const storedInput = (input: JsonObject, whole: string): string =>
  whole.length > MOST_STORED_CHARACTERS ? jsonText(cutDeep(input, storedText)) : whole

const encoder = new TextEncoder()

const startOf = (text: string): string => text.slice(0, MOST_EVENT_CHARACTERS)

/** An event's payload as it is stored: whole if small, else with its strings and lists cut, else a preview. */
export const eventPayload = (value: unknown): Pick<EventRow, "payload" | "payload_bytes" | "payload_truncated"> => {
  const whole = jsonText(value)
  const payload_bytes = encoder.encode(whole).length
  if (payload_bytes <= MOST_EVENT_BYTES) return { payload: whole, payload_bytes, payload_truncated: false }
  const cut = jsonText(cutDeep(value, startOf, MOST_EVENT_ITEMS))
  const fits = encoder.encode(cut).length <= MOST_EVENT_BYTES
  return {
    payload: fits ? cut : jsonText({ truncated_preview: startOf(whole) }),
    payload_bytes,
    payload_truncated: true,
  }
}
