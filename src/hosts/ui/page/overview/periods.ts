// A usage report has rows only where there was use. A chart needs the quiet periods too.
import { DAY_MS } from "../../../../contract/mod.ts"

export type Unit = "day" | "week" | "month"

export interface Period<Row> {
  /** Its first and last dates. */
  readonly from: string
  readonly until: string
  readonly row: Row | undefined
}

const dateOf = (instant: number) => new Date(instant).toISOString().slice(0, 10)

const after = (start: number, unit: Unit): number => {
  const date = new Date(start)
  return unit === "month" ? date.setUTCMonth(date.getUTCMonth() + 1) : start + (unit === "week" ? 7 : 1) * DAY_MS
}

/** A transcript with a wrong clock must not make a chart of centuries. */
const MOST_PERIODS = 1100

/** Every period from the first row to the last. Rows without a date are left out. */
export const periodsOf = <Row extends { readonly key: string }>(
  rows: ReadonlyArray<Row>,
  unit: Unit,
): ReadonlyArray<Period<Row>> => {
  const byStart = new Map(rows.filter(({ key }) => /^\d{4}-/.test(key)).map((row) => [Date.parse(row.key), row]))
  const periods: Array<Period<Row>> = []
  const last = Math.max(...byStart.keys())
  for (let start = Math.min(...byStart.keys()); start <= last; start = after(start, unit))
    periods.push({ from: dateOf(start), until: dateOf(after(start, unit) - DAY_MS), row: byStart.get(start) })
  return periods.length > MOST_PERIODS ? periods.filter(({ row }) => row) : periods
}

const FORMATS = {
  day: new Intl.DateTimeFormat(undefined, { timeZone: "UTC", month: "short", day: "numeric" }),
  dayInYear: new Intl.DateTimeFormat(undefined, { timeZone: "UTC", dateStyle: "medium" }),
  month: new Intl.DateTimeFormat(undefined, { timeZone: "UTC", month: "short", year: "numeric" }),
}

export const periodText = (period: Period<unknown> | undefined, unit: Unit, length: "short" | "long"): string => {
  if (!period) return ""
  const date = new Date(period.from)
  if (unit === "month") return FORMATS.month.format(date)
  return length === "short"
    ? FORMATS.day.format(date)
    : `${unit === "week" ? "Week of " : ""}${FORMATS.dayInYear.format(date)}`
}
