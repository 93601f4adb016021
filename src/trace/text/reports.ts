import { command } from "../../contract/mod.ts"
import type { Totals } from "../../model/mod.ts"
import { counted, dollars, grouped, type Style } from "../../platform/mod.ts"
import type { TokenKind } from "../convert/caveats.ts"
import type { Stored } from "../corpus/materialize.ts"
import { corpusFlag } from "../operations/shared.ts"

export const smallDollars = (amount: number): string => (amount > 0 && amount < 0.005 ? "<$0.01" : dollars(amount))

const MOST_SHOWN = 10

/** The lines that were skipped and the files that could not be read. */
export const troubleLines = (
  { bad_lines, bad_line_locations, unreadable }: Pick<Stored, "bad_lines" | "bad_line_locations" | "unreadable">,
  style: Style,
): ReadonlyArray<string | false> => [
  bad_lines > 0 && style.yellow(`${counted(bad_lines, "bad line")} skipped:`),
  ...bad_line_locations.slice(0, MOST_SHOWN).map(({ path, line, reason }) => `  ${path}:${line}: ${reason}`),
  bad_lines > MOST_SHOWN && `  and ${bad_lines - Math.min(MOST_SHOWN, bad_line_locations.length)} more`,
  unreadable.length > 0 && style.red(`${counted(unreadable.length, "file")} could not be read:`),
  ...unreadable.map(({ path, reason }) => `  ${path}: ${reason}`),
]

/** What a report with no rows says. */
export const nothingFound = (what: string, style: Style, root: string | undefined): ReadonlyArray<string> => [
  `No ${what} match.`,
  style.next(command`trace status ${corpusFlag(root)}`),
]

export const unknownOutcomeLines = (agents: ReadonlyArray<string> | undefined, style: Style): ReadonlyArray<string> =>
  agents ? [style.yellow(`Whether calls failed is not recorded by ${agents.join(", ")}.`)] : []

/** Rows of objects as a table, in the order of `columns`. */
export const tableOf = <Row>(rows: ReadonlyArray<Row>, columns: ReadonlyArray<keyof Row & string>) => ({
  columns,
  rows: rows.map((row) => columns.map((column) => row[column])),
})

/** A table says which part of its costs agents recorded only where there is such a part. */
export const recordedColumn = (rows: ReadonlyArray<Totals>): ReadonlyArray<"recorded_cost_usd"> =>
  rows.some(({ recorded_cost_usd }) => recorded_cost_usd > 0) ? ["recorded_cost_usd"] : []

/** Likewise for what is not recorded. */
export const unknownColumns = (rows: ReadonlyArray<Totals>): ReadonlyArray<"cache_unsplit" | "unknown_tokens"> =>
  (["cache_unsplit", "unknown_tokens"] as const).filter((column) => rows.some((row) => row[column] !== undefined))

/** `1,200`; `1,200+` if some responses lack the count; `unknown` if all do. */
export const countText = (totals: Totals, kind: TokenKind): string => {
  const count = totals[kind]
  return count === null ? "unknown" : `${grouped(count)}${totals.unknown_tokens?.includes(kind) ? "+" : ""}`
}

/** A report that is one object, as a table of its fields. */
export const fieldTable = (report: object) => ({ columns: ["field", "value"], rows: Object.entries(report) })
