import { useMemo, useState } from "preact/hooks"
import { NOT_RECORDED, promptTokensIn, tokensText } from "../../model/mod.ts"
import { counted, dollars, grouped, sumOf } from "../../platform/mod.ts"
import type { Output } from "../client.ts"
import { axisDollars, percent, spentInAll, spentText } from "../format.ts"
import { Chart } from "../parts/chart.tsx"
import { Segments, Select } from "../parts/controls.tsx"
import { Card, Stat } from "../parts/layout.tsx"
import { Swatch } from "../parts/network.tsx"
import { choice, go, to } from "../router.ts"
import { narrowedTo } from "../sessions/filters.tsx"
import { SERIES_COLOURS } from "../theme.ts"
import { periodName, periodsOf, tickText, unitFor } from "./periods.ts"

type Report = Output<"trace usage">
type Days = Report["rows"]

const hidesCache = ({ unknown_tokens }: Days[number]): boolean => unknown_tokens?.includes("cache_read") ?? false

/** The share of prompt tokens that were read from the cache, on the days for which every agent recorded that. */
const hitRate = (days: Days): number | null => {
  const known = days.filter((day) => !hidesCache(day))
  const prompt = sumOf(known, promptTokensIn)
  return prompt > 0 ? sumOf(known, ({ cache_read }) => cache_read ?? 0) / prompt : null
}

const hitRateText = (days: Days): string => {
  const rate = hitRate(days)
  return rate === null && days.some(hidesCache) ? "unknown" : percent(rate)
}

const costOf = (days: Days, keys: ReadonlyArray<string>) =>
  sumOf(days, ({ parts = [] }) =>
    sumOf(parts, ({ key, priced_cost_usd }) => (keys.includes(key) ? priced_cost_usd : 0)),
  )

/** Costliest first. Those past the last colour share one band. */
const bandsOf = (days: Days) => {
  const keys = [...new Set(days.flatMap(({ parts = [] }) => parts.map(({ key }) => key)))]
    .map((key) => ({ key, cost: costOf(days, [key]) }))
    .filter(({ cost }) => cost > 0)
    .sort((a, b) => b.cost - a.cost)
    .map(({ key }) => key)
  const rest = keys.slice(SERIES_COLOURS)
  return [
    ...keys.slice(0, SERIES_COLOURS).map((key, at) => ({ name: key, keys: [key], colour: `series-${at + 1}` })),
    ...(rest.length > 0 ? [{ name: counted(rest.length, "other"), keys: rest, colour: "wire" }] : []),
  ]
}

export const Headlines = ({
  report: { rows, total },
  sessions,
}: {
  readonly report: Report
  readonly sessions: number | undefined
}) => (
  <dl class="stats">
    <Stat label="Spend" value={spentText(total)} note="at API prices" />
    <Stat
      label="Sessions"
      value={sessions === undefined ? "…" : grouped(sessions)}
      note={
        sessions && total.priced_cost_usd
          ? `${dollars(total.priced_cost_usd / sessions)}${total.cost_usd === null ? "+" : ""} on average`
          : undefined
      }
    />
    <Stat
      label="Tokens"
      value={tokensText(total)}
      note={total.output === null ? undefined : `${tokensText(total, "output")} output`}
    />
    <Stat
      label="Cache hit rate"
      value={hitRateText(rows)}
      note={rows.some(hidesCache) && hitRate(rows) !== null ? "on the days that record it" : "of prompt tokens"}
    />
  </dl>
)

/** The chart's key, with what each band cost on some days. */
const Key = ({
  title,
  bands,
  days,
}: {
  readonly title: string
  readonly bands: ReturnType<typeof bandsOf>
  readonly days: Days
}) => {
  const whole = sumOf(days, ({ priced_cost_usd }) => priced_cost_usd)
  return (
    <table class="key">
      <thead>
        <tr>
          <th>{title}</th>
          <th class="number">{spentInAll(days)}</th>
          <th class="number">Share</th>
        </tr>
      </thead>
      <tbody>
        {bands.map(({ name, keys, colour }) => (
          <tr key={name}>
            <td class="main">
              <span class="clip" title={keys.join(", ")}>
                <Swatch colour={colour} />
                {name}
              </span>
            </td>
            <td class="number">{dollars(costOf(days, keys))}</td>
            <td class="number quiet">{percent(whole > 0 ? costOf(days, keys) / whole : null)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}

export const PriceNotes = ({
  unpriced_models,
  recorded_models,
  unknown_tokens,
}: Pick<Report, "unpriced_models" | "recorded_models" | "unknown_tokens">) =>
  !unknown_tokens && unpriced_models.length + recorded_models.length === 0 ? null : (
    <div class="notice">
      {unknown_tokens && <p>{NOT_RECORDED}</p>}
      {unpriced_models.length > 0 && (
        <p>
          No price is known for {unpriced_models.join(", ")}, so the spend is more than shown. See{" "}
          <code>orlop trace prices</code>.
        </p>
      )}
      {recorded_models.length > 0 && (
        <p>The cost of {recorded_models.join(", ")} is as the agent recorded it, for want of a price.</p>
      )}
    </div>
  )

const UNITS = [
  ["day", "Daily"],
  ["week", "Weekly"],
  ["month", "Monthly"],
] as const

export const Spend = ({ report: { rows, ...gaps } }: { readonly report: Report }) => {
  const [point, setPoint] = useState<number>()
  const usual = unitFor(rows)
  const unit = choice("by", [usual, "day", "week", "month"])
  const { periods, bands } = useMemo(() => {
    const periods = periodsOf(rows, unit)
    return {
      periods,
      bands: bandsOf(rows).map((band) => ({
        ...band,
        values: periods.map((period) => costOf(period.rows, band.keys)),
      })),
    }
  }, [rows, unit])
  if (bands.length === 0) return <PriceNotes {...gaps} />
  const hovered = point === undefined ? undefined : periods[point]
  const axes = {
    xText: tickText(periods, unit),
    describe: (at: number) => {
      const period = periods[at]
      if (!period) return ""
      return `${periodName(period, unit)}: ${spentInAll(period.rows)}, cache hit rate ${hitRateText(period.rows)}`
    },
    onHover: setPoint,
    onPick: (at: number) => go(to("sessions", { ...narrowedTo(periods[at]), sort: "cost" })),
  }
  const tools = (
    <>
      <Segments
        name="split"
        label="Split by"
        options={[
          ["model", "Model"],
          ["agent", "Agent"],
          ["project", "Project"],
        ]}
      />
      <Select name="by" label="One bar for each" options={UNITS} usual={usual} />
    </>
  )
  return (
    <Card title="Spend over time" tools={tools}>
      <div class="spend">
        {periods.length === 0 ? (
          <p class="quiet">None of this use has a date.</p>
        ) : (
          <div>
            <Chart
              {...axes}
              label={`Spend by ${unit}`}
              kind="stacked bars"
              height={190}
              series={bands}
              yText={axisDollars}
            />
            <p class="caption">
              Cache hit rate <b>{hitRateText(hovered?.rows ?? rows)}</b>
            </p>
            <Chart
              {...axes}
              label={`Cache hit rate by ${unit}`}
              kind="line"
              height={60}
              most={1}
              hasGaps
              xText={undefined}
              series={[{ colour: "accent", values: periods.map((period) => hitRate(period.rows)) }]}
              yText={percent}
            />
          </div>
        )}
        <Key title={hovered ? periodName(hovered, unit) : "Whole period"} bands={bands} days={hovered?.rows ?? rows} />
      </div>
      <PriceNotes {...gaps} />
    </Card>
  )
}
