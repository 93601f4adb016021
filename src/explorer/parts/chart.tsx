import { useLayoutEffect, useRef } from "preact/hooks"
import uPlot from "uplot"
import { colour, useTheme } from "../theme.ts"

interface Series {
  /** The name of a colour of the style sheet. */
  readonly colour: string
  readonly values: ReadonlyArray<number | null>
}

interface ChartProps {
  readonly label: string
  readonly kind: "stacked bars" | "line"
  readonly height: number
  /** One value for each point, of which the first is number 0. */
  readonly series: ReadonlyArray<Series>
  /** Without it there is no axis, as for a chart that shares the one above. */
  readonly xText: ((point: number) => string) | undefined
  readonly yText: (value: number) => string
  readonly most?: number
  readonly onHover?: (point: number | undefined) => void
  readonly onPick?: (point: number) => void
}

const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 50_000]

/** Each bar is drawn from zero to its running total, tallest first. */
const stacked = (series: ReadonlyArray<Series>): ReadonlyArray<Series> =>
  series
    .map((each, at) => ({
      ...each,
      values: each.values.map(
        (_, point) => series.slice(0, at + 1).reduce((sum, { values }) => sum + (values[point] ?? 0), 0) || null,
      ),
    }))
    .toReversed()

const plot = (into: HTMLElement, latest: () => ChartProps): uPlot => {
  const { kind, height, series, xText, yText, most } = latest()
  const isBars = kind === "stacked bars"
  const drawn = isBars ? stacked(series) : series
  const points = series[0]?.values.length ?? 0
  const axis = { stroke: colour("quiet"), font: `12px ${getComputedStyle(into).fontFamily}`, ticks: { show: false } }
  const look = ({ colour: name }: Series): uPlot.Series =>
    isBars
      ? { fill: colour(name), width: 0, paths: uPlot.paths.bars?.({ size: [0.72, 44] }), points: { show: false } }
      : {
          stroke: colour(name),
          fill: `${colour(name)}1f`,
          width: 2,
          spanGaps: true,
          points: { show: points <= 32, size: 5, fill: colour(name) },
        }
  const chart = new uPlot(
    {
      width: into.clientWidth,
      height,
      // On the right, room for half of a date.
      padding: [10, 40, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: !isBars } },
      scales: {
        x: { time: false, range: [-0.5, points - 0.5] },
        y: { range: (_, __, top) => [0, most ?? (top || 1) * 1.08] },
      },
      axes: [
        {
          ...axis,
          size: xText ? 28 : 8,
          gap: 8,
          space: 96,
          incrs: WHOLE_STEPS,
          grid: { show: false },
          values: (_, ticks) => ticks.map((tick) => xText?.(tick) ?? ""),
        },
        {
          ...axis,
          size: 50,
          space: 36,
          grid: { stroke: colour("line"), width: 1 },
          values: (_, ticks) => ticks.map(yText),
        },
      ],
      series: [{}, ...drawn.map(look)],
      hooks: { setCursor: [({ cursor }) => latest().onHover?.(cursor.idx ?? undefined)] },
    },
    [Array.from({ length: points }, (_, at) => at), ...drawn.map(({ values }) => [...values])],
    into,
  )
  chart.over.addEventListener(
    "click",
    () => typeof chart.cursor.idx === "number" && latest().onPick?.(chart.cursor.idx),
  )
  return chart
}

export const Chart = (props: ChartProps) => {
  const box = useRef<HTMLDivElement>(null)
  const latest = useRef(props)
  latest.current = props
  const drawing = JSON.stringify([props.series, props.xText?.(0), useTheme()])
  useLayoutEffect(() => {
    const into = box.current
    if (!into) return
    const chart = plot(into, () => latest.current)
    const resizes = new ResizeObserver(() => chart.setSize({ width: into.clientWidth, height: props.height }))
    resizes.observe(into)
    return () => {
      resizes.disconnect()
      chart.destroy()
    }
  }, [drawing])
  return (
    <div
      ref={box}
      class={props.onPick ? "chart picks" : "chart"}
      style={{ height: `${props.height}px` }}
      role="img"
      aria-label={props.label}
    />
  )
}
