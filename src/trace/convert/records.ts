// An agent that is killed as it writes leaves a line without its end, and its next record goes on the same line.
import { isObject, type JsonObject, parseJson } from "../../platform/mod.ts"

/** What a line holds: a record with its text, or why a stretch of it is not one. */
type Held = { readonly record: JsonObject; readonly text: string } | { readonly fault: string }

const NOT_JSON: Held = { fault: "not JSON" }
/** Each failed attempt may scan the rest of the line, so this keeps the search linear. */
const MOST_FAILED_ATTEMPTS = 64

/** Where the brace at `start` is closed. */
const endOfObject = (text: string, start: number): number | undefined => {
  let depth = 0
  let isInString = false
  for (let at = start; at < text.length; at++) {
    const character = text[at]
    if (isInString && character === "\\") at++
    else if (character === '"') isInString = !isInString
    else if (isInString) continue
    else if (character === "{") depth++
    else if (character === "}" && --depth === 0) return at + 1
  }
  return undefined
}

/** `trim` also takes a byte-order mark. A crash may leave zero bytes. */
const withoutPadding = (text: string): string => text.replaceAll("\0", "").trim()

const splitLine = (line: string, isRecord: (value: JsonObject) => boolean): ReadonlyArray<Held> => {
  const held: Array<Held> = []
  const opening = /\{\s*"/g
  const nextCharacter = /[^\s\0]|$/g
  let [taken, failures] = [0, 0]
  for (let found = opening.exec(line); found && failures < MOST_FAILED_ATTEMPTS; found = opening.exec(line)) {
    const end = endOfObject(line, found.index)
    const text = line.slice(found.index, end ?? found.index)
    const record = parseJson(text)
    if (end === undefined || !isObject(record)) {
      failures++
      continue
    }
    opening.lastIndex = nextCharacter.lastIndex = end
    // An object inside a torn record has that record's punctuation after it, or at least before it.
    if (/[,\]}]/.test(nextCharacter.exec(line)?.[0] ?? "")) continue
    const skipped = withoutPadding(line.slice(taken, found.index))
    if (/[:,[]/.test(skipped.slice(-1)) && !isRecord(record)) continue
    if (skipped !== "") held.push(NOT_JSON)
    held.push({ record, text })
    taken = end
  }
  return withoutPadding(line.slice(taken)) === "" && held.length > 0 ? held : [...held, NOT_JSON]
}

/** The records on a line, in order. `isRecord` tells a whole record from a part of a torn one, where nothing else does. */
export const heldIn = (line: string, isRecord: (value: JsonObject) => boolean): ReadonlyArray<Held> => {
  const value = parseJson(line)
  if (isObject(value)) return [{ record: value, text: line }]
  if (value !== undefined) return [{ fault: "not a JSON object" }]
  return line.trim() === "" ? [] : splitLine(line, isRecord)
}
