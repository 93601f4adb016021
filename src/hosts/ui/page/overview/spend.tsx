import { useMemo, useState } from "preact/hooks"
import { compact, counted, dollars } from "../../../../contract/mod.ts"
import { costText, type Totals } from "../../../../trace/mod.ts"
import type { Output } from "../../reads.ts"
import { fineDollars, percent } from "../format.ts"
import { Chart } from "../parts/chart.tsx"
import { Segments, Select } from "../parts/controls.tsx"
import { Card, Stat } from "../parts/layout.tsx"
import { Swatch } from "../parts/network.tsx"
import { go, to } from "../router.ts"
import { filterParams } from "../sessions/filters.tsx"
import { SERIES_COLOURS } from "../theme.ts"
import { periodsOf, periodText, type Unit } from "./periods.ts"

type Report = Output<"trace usage">
type Row = Report["rows"][number]

const promptOf = ({ input, cache_creation, cache_read }: Totals) => input + cache_creation + cache_read

/** The share of prompt tokens that were read from the cache. */
const hitRate = (totals: Totals | undefined): number | null =>
  totals && promptOf(totals) > 0 ? totals.cache_read / promptOf(totals) : null

const costOf = (rows: ReadonlyArray<Row | undefined>, keys: ReadonlyArray<string>) =>
  rows
    .flatMap((row) => row?.parts ?? [])
    .reduce((sum, { key, priced_cost_usd }) => sum + (keys.includes(key) ? priced_cost_usd : 0), 0)

/** Costliest first. Those past the last colour share one band. */
const bandsOf = (rows: ReadonlyArray<Row>) => {
  const keys = [...new Set(rows.flatMap(({ parts = [] }) => parts.map(({ key }) => key)))]
    .map((key) => ({ key, cost: costOf(rows, [key]) }))
    .filter(({ cost }) => cost > 0)
    .sort((a, b) => b.cost - a.cost)
    .map(({ key }) => key)
  const rest = keys.slice(SERIES_COLOURS)
  return [
    ...keys.slice(0, SERIES_COLOURS).map((key, at) => ({ name: key, keys: [key], colour: `series-${at + 1}` })),
    ...(rest.length > 0 ? [{ name: counted(rest.length, "other"), keys: rest, colour: "wire" }] : []),
  ]
}

const axisDollars = (value: number) =>
  value >= 1 && Number.isInteger(value) ? `$${compact(value)}` : fineDollars(value)

export const Spend = ({
  report: { rows, total, unpriced_models },
  unit,
  sessions,
}: {
  readonly report: Report
  readonly unit: Unit
  readonly sessions: number | undefined
}) => {
  const [point, setPoint] = useState<number>()
  const { periods, bands } = useMemo(() => {
    const periods = periodsOf(rows, unit)
    return {
      periods,
      bands: bandsOf(rows).map((band) => ({ ...band, values: periods.map(({ row }) => costOf([row], band.keys)) })),
    }
  }, [rows])
  const hovered = point === undefined ? undefined : periods[point]
  const whole = (hovered ? hovered.row : total)?.priced_cost_usd ?? 0
  const [rate, shownRate] = [hitRate(total), hitRate(hovered ? hovered.row : total)]
  const axes = {
    xText: (at: number) => periodText(periods[at], unit, "short"),
    onHover: setPoint,
    onPick: (at: number) =>
      go(
        to("sessions", {
          ...filterParams(),
          days: undefined,
          from: periods[at]?.from,
          until: periods[at]?.until,
          sort: "cost",
        }),
      ),
  }
  return (
    <>
      <dl class="stats">
        <Stat label="Spend" value={costText(total)} note="at API prices" />
        <Stat
          label="Sessions"
          value={sessions === undefined ? "…" : compact(sessions)}
          note={sessions ? `${dollars(total.priced_cost_usd / sessions)} each, on average` : undefined}
        />
        <Stat
          label="Tokens"
          value={compact(promptOf(total) + total.output)}
          note={`${compact(total.output)} of them written`}
        />
        <Stat label="Cache hit rate" value={rate === null ? "–" : percent(rate)} note="of prompt tokens" />
      </dl>
      <Card
        title="Spend over time"
        tools={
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
            <Select
              name="by"
              label="One bar for each"
              options={[
                ["day", "Daily"],
                ["week", "Weekly"],
                ["month", "Monthly"],
              ]}
            />
          </>
        }
      >
        <div class="spend">
          {bands.length === 0 || periods.length === 0 ? (
            <p class="quiet">None of this use has both a date and a price.</p>
          ) : (
            <Chart
              {...axes}
              label={`Spend by ${unit}`}
              kind="stacked bars"
              height={200}
              series={bands}
              yText={axisDollars}
            />
          )}
          <table class="key">
            <thead>
              <tr>
                <th>{hovered ? periodText(hovered, unit, "long") : "Whole period"}</th>
                <th class="number">{dollars(whole)}</th>
                <th class="number">Share</th>
              </tr>
            </thead>
            <tbody>
              {bands.map(({ name, keys, colour }) => {
                const cost = costOf(hovered ? [hovered.row] : rows, keys)
                return (
                  <tr key={name}>
                    <td class="main">
                      <span class="clip" title={keys.join(", ")}>
                        <Swatch colour={colour} />
                        {name}
                      </span>
                    </td>
                    <td class="number">{dollars(cost)}</td>
                    <td class="number quiet">{whole > 0 ? percent(cost / whole) : "–"}</td>
                  </tr>
                )
              })}
            </tbody>
          </table>
          <Chart
            {...axes}
            label={`Cache hit rate by ${unit}`}
            kind="line"
            height={92}
            most={1}
            series={[{ colour: "accent", values: periods.map(({ row }) => hitRate(row)) }]}
            yText={percent}
          />
          <p class="caption">
            <span>
              Cache hit rate <b>{shownRate === null ? "–" : percent(shownRate)}</b>
            </span>
            <span class="quiet small">A dip means that prompts were sent again at the full price.</span>
          </p>
        </div>
        {unpriced_models.length > 0 && (
          <p class="notice">
            No price is known for {unpriced_models.join(", ")}, so the spend is more than shown. The setting{" "}
            <code>prices</code> can give one.
          </p>
        )}
      </Card>
    </>
  )
}
