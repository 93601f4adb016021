import { REDACTED } from "../../platform/mod.ts"

const hides = (shown: string, text: string): boolean => {
  const [first = "", ...rest] = shown.split(REDACTED)
  const last = rest.pop()
  if (last === undefined || !text.startsWith(first)) return false
  let at = first.length
  for (const part of rest) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.slice(at).endsWith(last)
}

/** A store may hold a secret that every copy of the text lost on its way out. */
export const isSameText = (a: string | null | undefined, b: string | null | undefined): boolean =>
  a === b || (typeof a === "string" && typeof b === "string" && (hides(a, b) || hides(b, a)))
