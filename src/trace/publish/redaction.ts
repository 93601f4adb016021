import { type Redact, redactJsonText } from "../../platform/mod.ts"
import { isIdentifier } from "../sql/redaction.ts"
import type { Column } from "../sql/relation.ts"

/** Makes one column's cells fit to share. */
export const cellRedactor = (redact: Redact, { name, type }: Column): ((cell: unknown) => unknown) => {
  if (isIdentifier(name) || (type !== "VARCHAR" && type !== "JSON")) return (cell) => cell
  return (cell) => {
    if (typeof cell !== "string") return cell
    // A cut can halve a character, which Parquet would refuse.
    return type === "JSON" ? redactJsonText(cell, redact) : redact(cell).replace(/\p{Cs}/gu, "\ufffd")
  }
}
