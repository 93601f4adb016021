// Where the nodes of a graph go. Each connected group is laid out alone, and the groups are packed in rows.

import { Graph, layout } from "@dagrejs/dagre"
import type { CollectionReturnValue, Core, NodeSingular } from "cytoscape"
import { sumOf } from "../../platform/mod.ts"

const GAP = 36

const inLayers = (group: CollectionReturnValue, between: { nodesep: number; ranksep: number }): void => {
  const graph = new Graph().setGraph({ rankdir: "LR", edgesep: 0, ...between })
  // Dagre keeps nodes in plain objects, where an id such as `constructor` would not be safe.
  const nameOf = (node: NodeSingular) => `node ${node.id()}`
  for (const node of group.nodes())
    graph.setNode(nameOf(node), { width: node.outerWidth(), height: node.outerHeight() })
  for (const edge of group.edges()) graph.setEdge(nameOf(edge.source()), nameOf(edge.target()), {})
  layout(graph)
  group.nodes().positions((node) => {
    const { x = 0, y = 0 } = graph.node(nameOf(node))
    return { x, y }
  })
}

/** Starting from rings, and not from chance, the same graph always looks the same. */
const byForces = (group: CollectionReturnValue): void => {
  const boundingBox = { x1: 0, y1: 0, w: 100, h: 100 }
  group
    .layout({
      name: "concentric",
      fit: false,
      boundingBox,
      minNodeSpacing: 128,
      startAngle: 0,
      levelWidth: () => 2,
    })
    .run()
  if (group.nodes().filter((node) => node.degree(false) > 1).length <= 1 && group.nodes().length <= 16) return
  group
    .layout({
      name: "cose",
      fit: false,
      animate: false,
      randomize: false,
      numIter: 250,
      nodeDimensionsIncludeLabels: true,
      idealEdgeLength: () => 80,
      nodeRepulsion: () => 20_000,
      nodeOverlap: 20,
    })
    .run()
  // The view is wider than it is tall, so a chain that came out upright is laid on its side.
  const { w, h } = group.nodes().boundingBox()
  if (h > 1.5 * w) group.nodes().positions((node) => ({ x: node.position("y"), y: node.position("x") }))
}

export const arrange = (network: Core, shape: "layers" | "forces"): void => {
  const groups = network.elements().components()
  for (const group of groups) {
    if (shape === "layers") inLayers(group, { nodesep: 6, ranksep: 32 })
    // A few dots read best in a row, where their labels keep clear of their lines.
    else if (group.nodes().length <= 4) inLayers(group, { nodesep: 64, ranksep: 150 })
    else byForces(group)
  }
  const boxes = groups.map((group) => ({ group, box: group.nodes().boundingBox() })).sort((a, b) => b.box.h - a.box.h)
  const area = sumOf(boxes, ({ box }) => (box.w + GAP) * (box.h + GAP))
  const width = 1.1 * Math.sqrt((area * network.width()) / Math.max(1, network.height()))
  let [x, y, rowHeight] = [0, 0, 0]
  for (const { group, box } of boxes) {
    if (x > 0 && x + box.w > width) [x, y, rowHeight] = [0, y + rowHeight + GAP, 0]
    group.nodes().shift({ x: x - box.x1, y: y - box.y1 })
    x += box.w + GAP
    rowHeight = Math.max(rowHeight, box.h)
  }
}
