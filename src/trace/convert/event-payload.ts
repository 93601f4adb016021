import { isObject, jsonText } from "../../platform/mod.ts"
import type { EventRow } from "./rows.ts"

const MOST_BYTES = 8192
const MOST_CHARACTERS = 2048
const MOST_ITEMS = 32

const shortened = (value: unknown): unknown => {
  if (typeof value === "string") return value.slice(0, MOST_CHARACTERS)
  if (Array.isArray(value)) return value.slice(0, MOST_ITEMS).map(shortened)
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shortened(item)]))
    : value
}

const encoder = new TextEncoder()

/** An event's payload as it is stored: whole if small, else with its strings and lists cut, else a preview. */
export const eventPayload = (value: unknown): Pick<EventRow, "payload" | "payload_bytes" | "payload_truncated"> => {
  const whole = jsonText(value)
  const payload_bytes = encoder.encode(whole).length
  if (payload_bytes <= MOST_BYTES) return { payload: whole, payload_bytes, payload_truncated: false }
  const cut = jsonText(shortened(value))
  const fits = encoder.encode(cut).length <= MOST_BYTES
  const payload = fits ? cut : jsonText({ truncated_preview: whole.slice(0, MOST_CHARACTERS) })
  return { payload, payload_bytes, payload_truncated: true }
}
