// A usage report has a row for each day with use. A chart needs the quiet days too, and wider bars for a long span.
import { DAY_MS, groupBy } from "../../platform/mod.ts"

type Unit = "day" | "week" | "month"

interface Period<Row> {
  /** Its first and last dates. */
  readonly from: string
  readonly until: string
  readonly rows: ReadonlyArray<Row>
}

interface Day {
  readonly key: string
}

const dateOf = (instant: number) => new Date(instant).toISOString().slice(0, 10)

/** A week starts on Monday, as in `trace usage --by week`. */
const startOf = (instant: number, unit: Unit): number => {
  const date = new Date(instant)
  return instant - { day: 0, week: (date.getUTCDay() + 6) % 7, month: date.getUTCDate() - 1 }[unit] * DAY_MS
}

const after = (start: number, unit: Unit): number =>
  startOf(start + { day: 1, week: 7, month: 31 }[unit] * DAY_MS, unit)

const dated = <Row extends Day>(days: ReadonlyArray<Row>) => days.filter(({ key }) => /^\d{4}-/.test(key))

/** The finest unit that leaves the bars wide enough to point at. */
export const unitFor = (days: ReadonlyArray<Day>): Unit => {
  const instants = dated(days).map(({ key }) => Date.parse(key))
  const span = (Math.max(...instants) - Math.min(...instants)) / DAY_MS
  return span <= 92 ? "day" : span <= 92 * 7 ? "week" : "month"
}

/** A transcript with a wrong clock must not make a chart of decades. */
const MOST_PERIODS = 600

/** Every period from the first day to the last. Use without a date is left out. */
export const periodsOf = <Row extends Day>(days: ReadonlyArray<Row>, unit: Unit): ReadonlyArray<Period<Row>> => {
  const byStart = groupBy(dated(days), ({ key }) => startOf(Date.parse(key), unit))
  const periods: Array<Period<Row>> = []
  const last = Math.max(...byStart.keys())
  for (let start = Math.min(...byStart.keys()); start <= last; start = after(start, unit))
    periods.push({ from: dateOf(start), until: dateOf(after(start, unit) - DAY_MS), rows: byStart.get(start) ?? [] })
  return periods.length > MOST_PERIODS ? periods.filter(({ rows }) => rows.length > 0) : periods
}

const format = (date: string, options: Intl.DateTimeFormatOptions) =>
  new Date(date).toLocaleDateString(undefined, { timeZone: "UTC", ...options })

export const periodName = ({ from }: Period<unknown>, unit: Unit): string =>
  unit === "month"
    ? format(from, { month: "long", year: "numeric" })
    : `${unit === "week" ? "Week of " : ""}${format(from, { dateStyle: "medium" })}`

/** Names a period on an axis, with its year if there are several. */
export const tickText = (periods: ReadonlyArray<Period<unknown>>, unit: Unit) => {
  const hasYears = unit === "month" || periods[0]?.from.slice(0, 4) !== periods.at(-1)?.from.slice(0, 4)
  const options = {
    day: unit === "month" ? undefined : "numeric",
    month: "short",
    year: hasYears ? "numeric" : undefined,
  } as const
  return (at: number): string => (periods[at] ? format(periods[at].from, options) : "")
}
