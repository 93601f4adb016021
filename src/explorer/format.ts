import { costText, type Totals, tokensText } from "../model/mod.ts"
import { compact, DAY_MS, dollars, HOUR_MS, MINUTE_MS, oneLine, sumOf, truncate } from "../platform/mod.ts"

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const { format } = new Intl.DateTimeFormat(undefined, options)
  return (time: string | number): string => format(new Date(time))
}

export const dateText = formatter({ dateStyle: "medium" })
export const minuteText = formatter({ dateStyle: "medium", timeStyle: "short" })
export const momentText = formatter({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" })

/** A date such as `2026-05-31`, which is the same day in every zone. */
export const dayText = (date: string): string =>
  Number.isNaN(Date.parse(date))
    ? date
    : new Date(date).toLocaleDateString(undefined, { timeZone: "UTC", dateStyle: "medium" })

export const timezone: string = new Intl.DateTimeFormat().resolvedOptions().timeZone

const relative = new Intl.RelativeTimeFormat("en", { style: "short" })
const UNITS = [
  ["day", DAY_MS],
  ["hour", HOUR_MS],
  ["minute", MINUTE_MS],
] as const

/** "3 hr. ago" within a week of now, else the date. */
export const whenText = (time: string): string => {
  const ms = Date.parse(time) - Date.now()
  if (Math.abs(ms) >= 7 * DAY_MS) return dateText(time)
  const [unit, size] = UNITS.find(([, each]) => Math.abs(ms) >= each) ?? []
  return unit && size ? relative.format(Math.trunc(ms / size), unit) : "just now"
}

/** The date of an instant where the reader is, as `2026-05-31`. */
export const localDate = (instant: number): string =>
  new Date(instant - new Date(instant).getTimezoneOffset() * 60_000).toISOString().slice(0, 10)

/** A step often costs less than a cent. */
export const fineDollars = (amount: number): string =>
  amount <= 0 || amount >= 0.01 ? dollars(amount) : amount < 0.0005 ? "<$0.001" : `$${amount.toFixed(3)}`

export const knownDollars = (amount: number | null): string => (amount === null ? "unknown" : fineDollars(amount))

export const inAndOutText = (totals: Totals): string =>
  tokensText(totals) === "unknown"
    ? "unknown"
    : `${tokensText(totals, "prompt")} in, ${tokensText(totals, "output")} out`

/** What a session or a period cost. Where no response was counted, that is not known to be nothing. */
export const spentText = (spent: Parameters<typeof costText>[0] & Pick<Totals, "responses">): string =>
  spent.priced_cost_usd === 0 && (spent.cost_usd === null || !spent.responses) ? "unknown" : costText(spent)

type Spent = Parameters<typeof spentText>[0]

/** What some days or sessions cost together, with the marks that any of them would have. */
export const spentInAll = (all: ReadonlyArray<Spent>): string => {
  if (all.length === 0) return dollars(0)
  const priced_cost_usd = sumOf(all, (each) => each.priced_cost_usd)
  return spentText({
    priced_cost_usd,
    cost_usd: all.some(({ cost_usd }) => cost_usd === null) ? null : priced_cost_usd,
    recorded_cost_usd: sumOf(all, (each) => each.recorded_cost_usd),
    responses: sumOf(all, (each) => each.responses),
  })
}

export const axisDollars = (amount: number): string =>
  Number.isInteger(amount) ? `$${compact(amount)}` : fineDollars(amount)

export const percent = (share: number | null): string => {
  if (share === null) return "–"
  return share > 0 && share < 0.005 ? "<1%" : `${(share * 100).toFixed(share > 0.99 && share < 1 ? 1 : 0)}%`
}

export const durationText = (ms: number): string => {
  const minutes = Math.round(ms / 60_000)
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`
  return minutes >= 48 * 60
    ? `${Math.round(ms / DAY_MS)} days`
    : minutes < 60
      ? `${minutes} min`
      : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

/** `in_progress` and `DEPENDS_ON` as words. */
export const words = (name: string): string => name.toLowerCase().replace(/[_-]/g, " ")

/** A short label for a graph, whose ellipsis cannot wrap onto a line of its own. */
export const labelOf = (text: string, width: number): string => truncate(oneLine(text), width).replace(/ …$/, "…")

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

export const plainText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2)
