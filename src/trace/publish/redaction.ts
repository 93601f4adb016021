import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { Redact } from "../../model/mod.ts"
import type { Column } from "../sql/relation.ts"

/** Tables are joined on these, and they hold nothing that a person or a tool wrote. */
const IDENTIFIER = /(^|_)(id|uuid)s?$/

const SUGGESTIVE_NAME = /pass|pwd|secret|token|key|authorization/i

/** Each string is redacted as the text that it stands for, since escapes hide secrets, and the whole stays JSON. */
const redactJson = (redact: Redact, text: string): string => {
  let isChanged = false
  const noting = (before: string, after: string) => {
    isChanged ||= after !== before
    return after
  }
  const visit = (name: string, value: unknown): unknown => {
    if (Predicate.isRecord(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [noting(key, redact(key)), item]))
    if (typeof value !== "string") return value
    const safe = noting(value, redact(value))
    const inContext = SUGGESTIVE_NAME.test(name) && JSON.stringify({ [name]: safe })
    return inContext && redact(inContext) !== inContext ? noting(value, "[redacted]") : safe
  }
  return Either.match(
    Either.try((): unknown => JSON.parse(text, visit)),
    { onLeft: () => redact(text), onRight: (safe) => (isChanged ? JSON.stringify(safe) : text) },
  )
}

/** Makes one column's cells fit to share. */
export const cellRedactor = (redact: Redact, { name, type }: Column): ((cell: unknown) => unknown) => {
  if (IDENTIFIER.test(name) || (type !== "VARCHAR" && type !== "JSON")) return (cell) => cell
  return (cell) => {
    if (typeof cell !== "string") return cell
    // A cut can halve a character, which Parquet would refuse.
    return type === "JSON" ? redactJson(redact, cell) : redact(cell).replace(/\p{Cs}/gu, "\ufffd")
  }
}
