import * as Either from "effect/Either"
import type { Redact } from "../../model/mod.ts"
import { redactedArguments } from "../convert/arguments.ts"
import type { Column } from "../sql/relation.ts"

/** Tables are joined on these, and they hold nothing that a person or a tool wrote. */
const IDENTIFIER = /(^|_)(id|uuid)s?$/

/** Each string is redacted as the text that it stands for, since escapes hide secrets, and the whole stays JSON. */
const redactJson = (redact: Redact, text: string): string =>
  Either.try(() => {
    const value: unknown = JSON.parse(text)
    const safe = typeof value === "string" ? redact(value) : redactedArguments({ value }, redact).value
    const safeText = JSON.stringify(safe)
    return safeText === JSON.stringify(value) ? text : safeText
  }).pipe(Either.getOrElse(() => redact(text)))

/** Makes one column's cells fit to share. */
export const cellRedactor = (redact: Redact, { name, type }: Column): ((cell: unknown) => unknown) => {
  if (IDENTIFIER.test(name) || (type !== "VARCHAR" && type !== "JSON")) return (cell) => cell
  return (cell) => {
    if (typeof cell !== "string") return cell
    // A cut can halve a character, which Parquet would refuse.
    return type === "JSON" ? redactJson(redact, cell) : redact(cell).replace(/\p{Cs}/gu, "\ufffd")
  }
}
