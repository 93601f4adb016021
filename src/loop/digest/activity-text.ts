import { command } from "../../contract/mod.ts"
import { allTokensIn, costText, priceGapLines, type Totals, tokensText } from "../../model/mod.ts"
import { columns, compact, counted, DAY_MS, dollars, type Style } from "../../platform/mod.ts"
import { placeName, savingText, shortId, unknownOutcomeLines } from "../../trace/mod.ts"
import type { Activity } from "./activity.ts"

const CHART_ROWS = 5
const EIGHTHS = " ▁▂▃▄▅▆▇█"
const MODELS_SHOWN = 4
const SHARE_WIDTH = 20
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ")

export const shortDate = (date: string): string =>
  `${Number(date.slice(8, 10))} ${MONTHS[Number(date.slice(5, 7)) - 1]}`

/** Dollars, or tokens where no model has a price. */
const measureFor = ({ total }: Activity) =>
  total.priced_cost_usd > 0
    ? { name: "Spend", of: (row: Totals) => row.priced_cost_usd, text: dollars }
    : { name: "Tokens", of: allTokensIn, text: compact }

/** One bar a day, or for every few days where the terminal is too narrow for that. */
const dayChart = (activity: Activity, style: Style): ReadonlyArray<string> => {
  const { since, until, by_day } = activity
  const measure = measureFor(activity)
  const days = Math.round((Date.parse(until) - Date.parse(since)) / DAY_MS) + 1
  const room = Math.max(10, style.width - 14)
  const daysPerBar = Math.ceil(days / room)
  const barWidth = days * 2 <= room ? 2 : 1
  const bars = new Array<number>(Math.ceil(days / daysPerBar)).fill(0)
  for (const row of by_day) {
    const at = Math.floor((Date.parse(row.key) - Date.parse(since)) / DAY_MS / daysPerBar)
    if (at in bars) bars[at] = (bars[at] ?? 0) + measure.of(row)
  }
  const peak = Math.max(...bars)
  if (peak === 0) return []

  const label = measure.text(peak)
  const rows = Array.from({ length: CHART_ROWS }, (_, row) => {
    const cells = bars.map((value) => {
      const eighths = Math.ceil((value / peak) * CHART_ROWS * 8) - (CHART_ROWS - 1 - row) * 8
      const isEmptyDay = value === 0 && row === CHART_ROWS - 1
      return (isEmptyDay ? "·" : (EIGHTHS[Math.max(0, Math.min(8, eighths))] ?? " ")).padEnd(barWidth)
    })
    const painted = cells
      .join("")
      .trimEnd()
      .replace(/[▁-█]+/g, style.cyan)
      .replace(/·/g, style.dim)
    return `  ${style.dim(`${(row === 0 ? label : "").padStart(label.length)} ${row === 0 ? "┤" : "│"}`)}${painted}`
  })
  const [first, last] = [shortDate(since), shortDate(until)]
  const gap = " ".repeat(Math.max(1, bars.length * barWidth - barWidth + 1 - first.length - last.length))
  return [
    style.bold(`${measure.name} by ${daysPerBar === 1 ? "day" : `${daysPerBar} days`}`),
    ...rows,
    style.dim(`${" ".repeat(label.length + 4)}${first}${days > 1 ? gap + last : ""}`),
  ]
}

const modelLines = (activity: Activity, style: Style): ReadonlyArray<string> => {
  const { by_model, total } = activity
  const measure = measureFor(activity)
  // A row with no model, no tokens and no cost says nothing that the note above does not.
  const models = by_model.filter((row) => row.key !== "unknown" || allTokensIn(row) + row.priced_cost_usd > 0)
  const rows = models.slice(0, MODELS_SHOWN).map((row) => {
    const share = measure.of(row) / (measure.of(total) || 1)
    const bar = "━".repeat(Math.ceil(share * SHARE_WIDTH))
    return [
      costText(row),
      row.key,
      `${tokensText(row)} tokens`,
      bar && `${style.cyan(bar)} ${Math.round(share * 100)}%`,
    ]
  })
  const others = models.length - rows.length
  return rows.length === 0
    ? []
    : [
        `${style.bold("By model")}${others > 0 ? style.dim(` (and ${others} more)`) : ""}`,
        ...columns(style, rows, { right: [0, 2], indent: 2 }),
      ]
}

const FRICTION_SHOWN = 3

/** The parts of the digest that come from transcripts, each a heading and its lines. */
export const activitySections = (activity: Activity, style: Style): ReadonlyArray<ReadonlyArray<string>> => {
  const { total, sessions, cache_hit_rate, costliest_sessions, findings, failures, topics, friction } = activity
  const headline = [
    `${style.bold(style.green(costText(total)))}${total.priced_cost_usd > 0 ? " at API prices" : ""}`,
    counted(sessions, "session"),
    `${tokensText(total)} tokens`,
    cache_hit_rate !== null && `${Math.round(cache_hit_rate * 100)}% cache hits`,
  ]
  const inSessions = (count: number) => style.dim(`in ${counted(count, "session")}`)
  const tables = {
    "Costliest sessions": costliest_sessions.map((each) => [
      costText(each),
      shortId(each.session_id),
      placeName(each).slice(0, 20),
      each.title ?? "",
    ]),
    [`What would have saved most ${style.dim(`(not to be added up; see ${command`trace profile`})`)}`]: findings.map(
      (finding) => [style.green(savingText(finding)), finding.change],
    ),
    "Recurring failures": failures.map(({ count, sessions, signature }) => [
      style.red(`${count}×`),
      inSessions(sessions),
      signature,
    ]),
    Topics: topics.map(({ steps, sessions, terms }) => [counted(steps, "step"), inSessions(sessions), terms]),
    Friction: friction
      .slice(0, FRICTION_SHOWN)
      .map(({ turns, label, example }) => [
        style.yellow(`${turns}×`),
        label.replace("_", " "),
        style.dim(`"${example}"`),
      ]),
  }
  return [
    [headline.filter(Boolean).join(style.dim("  ·  ")), ...priceGapLines(activity, style, activity.tokens_unknown_for)],
    dayChart(activity, style),
    modelLines(activity, style),
    ...Object.entries(tables).map(([title, rows]) => {
      const isFailures = title === "Recurring failures"
      const notes = unknownOutcomeLines(isFailures ? activity.failures_unknown_for : undefined, style).map(
        (line) => `  ${line}`,
      )
      if (rows.length > 0) return [style.bold(title), ...columns(style, rows, { right: [0], indent: 2 }), ...notes]
      return isFailures ? [style.bold(title), style.dim("  No tool call failed the same way twice."), ...notes] : []
    }),
  ]
}
