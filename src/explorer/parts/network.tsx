import { useEffect, useRef, useState } from "preact/hooks"
import { useTheme } from "../theme.ts"
import { Icon } from "./icon.tsx"
import type { Drawing, Picture } from "./network-drawing.ts"
import { Failure } from "./states.tsx"

interface NetworkProps extends Picture {
  readonly label: string
  /** The id of a node or an edge. */
  readonly selected: string | undefined
  readonly onNode: (id: string) => void
  readonly onEdge?: (id: string) => void
}

const ZOOM_STEP = 1.4

/** A graph on a canvas. Every view that has one also lists its content, for the keyboard and for screen readers. */
export const Network = (props: NetworkProps) => {
  const { nodes, edges, shape, label, selected } = props
  const box = useRef<HTMLDivElement>(null)
  const latest = useRef(props)
  latest.current = props
  const [drawing, setDrawing] = useState<Drawing>()
  const [isMissing, setMissing] = useState(false)
  const [shown, setShown] = useState<string>()
  const theme = useTheme()
  const content = JSON.stringify([nodes, edges])

  useEffect(() => {
    const made = import("./network-drawing.ts").then(
      ({ draw }) => {
        const fresh = box.current ? draw(box.current, shape, () => latest.current) : undefined
        setDrawing(fresh)
        return fresh
      },
      () => void setMissing(true),
    )
    return () => void made.then((each) => each?.destroy())
  }, [])
  useEffect(() => drawing?.restyle(), [drawing, theme])
  useEffect(() => {
    drawing?.show(latest.current)
    if (drawing) setShown(content)
  }, [drawing, content])
  useEffect(() => drawing?.select(selected), [drawing, content, selected])

  if (isMissing)
    return (
      <Failure
        trouble={{ error: "unreachable", message: "the daemon did not send the graph's code" }}
        retry={() => location.reload()}
      />
    )
  return (
    <div class="network" aria-busy={shown !== content}>
      <div ref={box} class="canvas" role="img" aria-label={label} />
      <div class="zoom">
        <button type="button" aria-label="Zoom in" onClick={() => drawing?.zoom(ZOOM_STEP)}>
          <Icon name="plus" />
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => drawing?.zoom(1 / ZOOM_STEP)}>
          <Icon name="minus" />
        </button>
        <button type="button" aria-label="Fit to the window" onClick={() => drawing?.fit()}>
          <Icon name="fit" />
        </button>
      </div>
    </div>
  )
}

export const Swatch = ({ colour }: { readonly colour: string }) => (
  <span class="swatch" style={{ background: `var(--${colour})` }} />
)

export const Legend = ({ of }: { readonly of: ReadonlyArray<readonly [name: string, colour: string]> }) => (
  <ul class="legend">
    {of.map(([name, colour]) => (
      <li key={name}>
        <Swatch colour={colour} />
        {name}
      </li>
    ))}
  </ul>
)
