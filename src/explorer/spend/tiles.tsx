// Costs as tiles whose areas are in proportion, beside a list that leads to the same places.
import { hierarchy, treemap } from "d3-hierarchy"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { grouped, sumOf } from "../../platform/mod.ts"
import { fineDollars, percent } from "../format.ts"
import { More } from "../parts/controls.tsx"
import { Bar } from "../parts/layout.tsx"
import { countParam } from "../router.ts"

export interface Tile {
  readonly key: string
  readonly name: string
  /** What a small tile says, where that is less than its name. */
  readonly short?: string
  readonly note?: string
  readonly usd: number
  readonly colour: string
  readonly href: string | undefined
  readonly parts?: ReadonlyArray<Tile>
}

const HEADING = 24
/** A tile with less of the whole could not be pointed at. */
const SMALLEST_SHARE = 0.002

/** The tiles that are large enough, and one for the rest. */
const withRest = (tiles: ReadonlyArray<Tile>, whole: number, href?: string): ReadonlyArray<Tile> => {
  const large = tiles.filter(({ usd }) => usd >= SMALLEST_SHARE * whole)
  const [small, usd] = [
    tiles.length - large.length,
    sumOf(tiles, (each) => each.usd) - sumOf(large, (each) => each.usd),
  ]
  const rest = { key: "", name: `${grouped(small)} smaller`, usd, colour: tiles[0]?.colour ?? "wire", href }
  return [
    ...large.map((tile) => ({ ...tile, parts: tile.parts && withRest(tile.parts, whole, tile.href) })),
    ...(small > 0 && usd > 0 ? [rest] : []),
  ]
}

const useSize = () => {
  const box = useRef<HTMLDivElement>(null)
  const [size, setSize] = useState<[number, number]>([0, 0])
  useLayoutEffect(() => {
    const element = box.current
    if (!element) return
    const measure = () => setSize([element.clientWidth, element.clientHeight])
    const resizes = new ResizeObserver(measure)
    measure()
    resizes.observe(element)
    return () => resizes.disconnect()
  }, [])
  return { box, size }
}

const Picture = ({ tiles, whole }: { readonly tiles: ReadonlyArray<Tile>; readonly whole: number }) => {
  const { box, size } = useSize()
  const top: Tile = { key: "", name: "", usd: whole, colour: "", href: undefined, parts: withRest(tiles, whole) }
  const hasHeading = ({ depth, x0, x1, y0, y1 }: { depth: number; x0: number; x1: number; y0: number; y1: number }) =>
    depth === 1 && y1 - y0 > 2.5 * HEADING && x1 - x0 > 60
  const laidOut = treemap<Tile>()
    .size(size)
    .round(true)
    .paddingInner(({ depth }) => (depth === 0 ? 3 : 1))
    .paddingTop((node) => (hasHeading(node) ? HEADING : 0))(
    hierarchy(top, ({ parts }) => parts).sum(({ usd, parts }) => (parts?.length ? 0 : Math.max(0, usd))),
  )
  return (
    <div ref={box} class="tiles" aria-hidden="true">
      {laidOut
        .descendants()
        .slice(1)
        .map((node) => {
          const { data: tile, x0, x1, y0, y1, children, parent } = node
          const isNamed = children ? hasHeading(node) : x1 - x0 > 56 && y1 - y0 > 22
          const place = { left: `${x0}px`, top: `${y0}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` }
          return (
            <a
              key={`${parent?.data.key} ${tile.key}`}
              class={children ? "tile group" : tile.key.trim() ? "tile" : "tile rest"}
              style={{ ...place, "--tint": `var(--${tile.colour})` }}
              href={tile.href}
              tabIndex={-1}
              title={`${tile.name}: ${fineDollars(tile.usd)}, ${percent(tile.usd / whole)}`}
            >
              {isNamed && <span class="clip">{tile.short ?? tile.name}</span>}
              {isNamed && (children ? x1 - x0 > 130 : y1 - y0 > 42) && <b>{fineDollars(tile.usd)}</b>}
            </a>
          )
        })}
    </div>
  )
}

const LISTED = 10

/** `tiles` are costliest first. `total` is how many there are, if some were not fetched. */
export const Tiles = ({
  tiles,
  whole,
  total = tiles.length,
}: {
  tiles: ReadonlyArray<Tile>
  whole: number
  total?: number
}) => {
  const listed = tiles.slice(0, countParam("limit") ?? LISTED)
  const unfetched = { key: " ", name: `${grouped(total - tiles.length)} more`, colour: "wire", href: undefined }
  return (
    <div class="drill">
      <Picture
        tiles={total > tiles.length ? [...tiles, { ...unfetched, usd: whole - sumOf(tiles, ({ usd }) => usd) }] : tiles}
        whole={whole}
      />
      <div class="stack close">
        <ol class="rows ranking">
          {listed.map(({ key, name, note, usd, colour, href }) => (
            <li key={key}>
              <div class="row unwrapped">
                <a data-row class="covers clip" href={href} title={name}>
                  {name}
                </a>
                <b class="end tally">{fineDollars(usd)}</b>
                <span class="quiet tally share">{percent(usd / whole)}</span>
              </div>
              {note && <span class="quiet small clip">{note}</span>}
              <Bar share={usd / (tiles[0]?.usd ?? usd)} colour={colour} />
            </li>
          ))}
        </ol>
        <More shown={listed.length} total={total} />
      </div>
    </div>
  )
}
