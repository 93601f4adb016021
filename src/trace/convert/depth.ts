import { nestsDeeperThan } from "../../contract/nesting.ts"
import { parseJson } from "../../platform/plain-json.ts"

export const MOST_DEPTH = 500

/** `JSON.parse` takes any depth, but writing such a value back would overflow the stack. A short text is not walked. */
export const isTooDeep = (text: string, value: unknown): boolean =>
  text.length > 4 * MOST_DEPTH && nestsDeeperThan(MOST_DEPTH, value)

/** JSON that a record holds as text. If it nests too deep, it stays text. */
export const parseInnerJson = (text: string): unknown => {
  const value = parseJson(text)
  return isTooDeep(text, value) ? undefined : value
}
