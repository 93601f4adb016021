import type { ProblemJson, Table } from "../../contract/mod.ts"
import { escapeControls, labelled, type Style, stripControls, stripControlsDeep } from "../../platform/mod.ts"
import type { Command } from "./commands.ts"

export const jsonText = (value: unknown): string => `${escapeControls(JSON.stringify(value, null, 2))}\n`

export const linesText = (text: string | ReadonlyArray<string | false | undefined>): string => {
  const joined = typeof text === "string" ? text : text.filter((line) => typeof line === "string").join("\n")
  return joined === "" || joined.endsWith("\n") ? joined : `${joined}\n`
}

const csvCell = (value: unknown): string => {
  if (value === null || value === undefined) return ""
  if (typeof value === "number" || typeof value === "boolean") return String(value)
  const text = stripControls(typeof value === "string" ? value : JSON.stringify(value))
  // A spreadsheet runs a cell that opens like a formula.
  const inert = /^\s*[=+\-@]|^\t/.test(text) ? `'${text}` : text
  return /[",;\t\n]|^$/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert
}

export const csvText = ({ columns, rows }: Table): string =>
  [columns, ...rows].map((row) => `${row.map(csvCell).join(",")}\n`).join("")

export const answerText = (
  command: Command,
  { output, args }: { readonly output: unknown; readonly args: unknown },
  style: Style,
  onTerminal: boolean,
): string =>
  command.verbatim && !onTerminal
    ? linesText(command.render(output, style, args))
    : linesText(command.render(stripControlsDeep(output), style, stripControlsDeep(args)))

export const problemText = ({ message, missing = [], hint }: ProblemJson, style: Style): string =>
  linesText([
    `${style.red("error:")} ${stripControls(message)}`,
    ...labelled(
      { ...style, width: Number.POSITIVE_INFINITY },
      missing.map((item) => ["missing:", stripControls(item)]),
      2,
    ),
    hint !== undefined && `${style.dim("hint:")} ${style.cyan(stripControls(hint))}`,
  ])
