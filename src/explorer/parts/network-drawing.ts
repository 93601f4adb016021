// Cytoscape, which is loaded only by the views that draw a graph.
import cytoscape from "cytoscape"
import { colour } from "../theme.ts"
import { arrange } from "./network-layout.ts"

export interface Picture {
  /** Boxes in layers from left to right, or dots that push each other apart. */
  readonly shape: "layers" | "forces"
  readonly nodes: ReadonlyArray<{ readonly id: string; readonly label: string; readonly colour: string }>
  readonly edges: ReadonlyArray<{
    readonly id: string
    readonly source: string
    readonly target: string
    readonly label?: string
    readonly dashed?: boolean
  }>
}

interface Handlers {
  readonly onNode: (id: string) => void
  readonly onEdge?: (id: string) => void
}

const PADDING = 20
const CLOSEST_FIT = 1.15

/** Below this, labels cannot be read, so a larger graph starts with only a part in view. */
const FARTHEST_START = 0.7

const SIDE_TO_SIDE: cytoscape.Css.Edge = {
  "curve-style": "straight",
  "source-endpoint": "50% 0",
  "target-endpoint": "-50% 0",
}

const styleOf = (shape: Picture["shape"], font: string): cytoscape.StylesheetJson => {
  const own = (node: cytoscape.NodeSingular) => colour(node.data("colour"))
  const text = { "font-family": font, color: colour("ink"), "text-wrap": "wrap", "min-zoomed-font-size": 5 } as const
  const node: cytoscape.Css.Node =
    shape === "layers"
      ? {
          shape: "round-rectangle",
          width: 122,
          height: 48,
          "background-color": colour("surface"),
          "border-width": 1.5,
          "border-color": own,
          "text-valign": "center",
          "text-max-width": "114px",
          "line-height": 1.1,
        }
      : {
          "background-color": own,
          width: 18,
          height: 18,
          "text-valign": "bottom",
          "text-margin-y": 4,
          "text-max-width": "140px",
          "text-outline-color": colour("surface"),
          "text-outline-width": 2,
        }
  const lineIn = (name: string) => ({ "line-color": colour(name), "target-arrow-color": colour(name) })
  return [
    { selector: "node", style: { ...text, ...node, label: "data(label)", "font-size": 12 } },
    {
      selector: "edge",
      style: {
        ...text,
        ...lineIn("wire"),
        width: 1.3,
        "curve-style": "bezier",
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.9,
        "font-size": 10,
        color: colour("quiet"),
        "text-rotation": "autorotate",
        "text-background-color": colour("surface"),
        "text-background-opacity": 1,
        "text-background-padding": "2px",
      },
    },
    ...(shape === "layers" ? [{ selector: "edge", style: SIDE_TO_SIDE }] : []),
    { selector: "edge[?dashed]", style: { "line-style": "dashed" } },
    { selector: "edge.named[label]", style: { label: "data(label)" } },
    { selector: "node.chosen", style: { "border-width": 3, "border-color": colour("ink"), "font-weight": "bold" } },
    { selector: "edge.chosen", style: { ...lineIn("accent"), width: 2.5, color: colour("accent") } },
  ]
}

const MOST_NAMED_EDGES = 8

export const draw = (container: HTMLElement, shape: Picture["shape"], handlers: () => Handlers) => {
  const network = cytoscape({
    container,
    minZoom: 0.1,
    maxZoom: 2.5,
    autounselectify: true,
    boxSelectionEnabled: false,
  })
  network.on("tap", "node", ({ target }) => handlers().onNode(target.id()))
  network.on("tap", "edge", ({ target }) => handlers().onEdge?.(target.id()))
  network.on("mouseover mouseout", "node", ({ type }) => container.classList.toggle("picks", type === "mouseover"))

  // What was in the middle stays there when the window changes its size.
  let size = { x: network.width(), y: network.height() }
  network.on("resize", () => {
    const before = size
    size = { x: network.width(), y: network.height() }
    network.panBy({ x: (size.x - before.x) / 2, y: (size.y - before.y) / 2 })
  })

  const zoomTo = (level: number) =>
    network.zoom({ level, renderedPosition: { x: network.width() / 2, y: network.height() / 2 } })
  const fitAll = () => {
    network.fit(undefined, PADDING)
    zoomTo(Math.min(CLOSEST_FIT, network.zoom()))
  }
  const start = () => {
    fitAll()
    if (network.zoom() >= FARTHEST_START) return
    zoomTo(FARTHEST_START)
    const { x1, y1 } = network.elements().renderedBoundingBox()
    network.panBy({ x: Math.max(0, PADDING - x1), y: Math.max(0, PADDING - y1) })
  }
  return {
    fit: fitAll,
    zoom: (factor: number) => void zoomTo(network.zoom() * factor),
    restyle: () => void network.style(styleOf(shape, getComputedStyle(container).fontFamily)),
    show: ({ nodes, edges }: Picture) => {
      const all = [...nodes, ...edges]
      // A new state or label moves nothing, so the reader keeps their view.
      if (all.length === network.elements().length && all.every(({ id }) => network.getElementById(id).nonempty())) {
        for (const data of all) network.getElementById(data.id).data({ ...data })
        return
      }
      network.elements().remove()
      network.add(all.map((data) => ({ data: { ...data } })))
      arrange(network, shape)
      start()
    },
    select: (id: string | undefined) => {
      const chosen = network.getElementById(id ?? "")
      const near = network.edges().length <= MOST_NAMED_EDGES ? network.edges() : chosen.connectedEdges()
      network.elements().removeClass("chosen named")
      chosen.addClass("chosen named")
      const [box, view] = [chosen.boundingBox(), network.extent()]
      if (chosen.nonempty() && (box.x1 < view.x1 || box.x2 > view.x2 || box.y1 < view.y1 || box.y2 > view.y2))
        network.center(chosen)
      if (near.length <= MOST_NAMED_EDGES) near.addClass("named")
    },
    destroy: () => network.destroy(),
  }
}
export type Drawing = ReturnType<typeof draw>
