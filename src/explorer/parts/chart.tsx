import { useLayoutEffect, useRef, useState } from "preact/hooks"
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
  /** A line breaks where a value is missing. */
  readonly hasGaps?: boolean
  /** Points at which something happened, each drawn as an upright line. */
  readonly marks?: ReadonlyArray<{ readonly point: number; readonly colour: string }>
  /** A point in words, for a screen reader. */
  readonly describe: (point: number) => string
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

const drawMarks = (marks: ChartProps["marks"]) => (chart: uPlot) => {
  const { ctx, bbox } = chart
  ctx.save()
  for (const mark of marks ?? []) {
    const x = chart.valToPos(mark.point, "x", true)
    ctx.fillStyle = colour(mark.colour)
    ctx.fillRect(x - uPlot.pxRatio / 2, bbox.top, uPlot.pxRatio, bbox.height)
    ctx.beginPath()
    ctx.arc(x, bbox.top, 3.5 * uPlot.pxRatio, 0, 2 * Math.PI)
    ctx.fill()
  }
  ctx.restore()
}

const plot = (into: HTMLElement, latest: () => ChartProps): uPlot => {
  const { kind, height, series, xText, yText, most, marks, hasGaps } = latest()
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
          spanGaps: !hasGaps,
          points: { show: hasGaps || points <= 32, size: points <= 32 ? 5 : 3, fill: colour(name) },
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
      hooks: { draw: [drawMarks(marks)], setCursor: [({ cursor }) => latest().onHover?.(cursor.idx ?? undefined)] },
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

const PAGE_POINTS = 10

/** The point that a key leads to. Those with nothing to show are passed over. */
const moved = (key: string, from: number | undefined, series: ChartProps["series"]): number | undefined => {
  const points = (series[0]?.values ?? []).flatMap((_, at) => (series.some(({ values }) => values[at]) ? at : []))
  const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -PAGE_POINTS, PageDown: PAGE_POINTS, Home: -1e9, End: 1e9 }
  const step = Object.entries(steps).find(([name]) => name === key)?.[1]
  const at = from === undefined ? points.length : points.findLastIndex((each) => each <= from)
  return step === undefined ? undefined : points[Math.max(0, Math.min(points.length - 1, at + step))]
}

/** To the keyboard a chart is a slider: the arrows move along it, and Enter picks. */
export const Chart = (props: ChartProps) => {
  const box = useRef<HTMLDivElement>(null)
  const chart = useRef<uPlot>(undefined)
  const latest = useRef(props)
  latest.current = props
  const [point, setPoint] = useState<number>()
  const drawing = JSON.stringify([props.series, props.marks, props.xText?.(0), useTheme()])
  useLayoutEffect(() => {
    const into = box.current
    if (!into) return
    const made = plot(into, () => latest.current)
    chart.current = made
    const resizes = new ResizeObserver(() => made.setSize({ width: into.clientWidth, height: props.height }))
    resizes.observe(into)
    return () => {
      resizes.disconnect()
      made.destroy()
    }
  }, [drawing])

  const pointAt = (at: number | undefined) => {
    setPoint(at)
    chart.current?.setCursor({
      left: at === undefined ? -10 : chart.current.valToPos(at, "x"),
      top: at === undefined ? -10 : 1,
    })
    props.onHover?.(at)
  }
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && point !== undefined) return props.onPick?.(point)
    const next = event.altKey || event.metaKey ? undefined : moved(event.key, point, props.series)
    if (next === undefined) return
    event.preventDefault()
    pointAt(next)
  }
  return (
    <div
      ref={box}
      class={props.onPick ? "chart picks" : "chart"}
      style={{ height: `${props.height}px` }}
      role="slider"
      tabIndex={0}
      aria-label={props.label}
      aria-valuemin={0}
      aria-valuemax={(props.series[0]?.values.length ?? 1) - 1}
      aria-valuenow={point ?? 0}
      aria-valuetext={props.describe(point ?? 0)}
      onKeyDown={onKeyDown}
      onFocus={({ currentTarget }) =>
        currentTarget.matches(":focus-visible") && pointAt(moved("End", undefined, props.series))
      }
      onBlur={() => pointAt(undefined)}
    />
  )
}
