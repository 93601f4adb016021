// The Leiden method (Traag, Waltman and van Eck, 2019), with greedy refinement. It maximises the weight inside
// communities less `resolution` times the product of the masses of each pair in one. With masses of 1 that is the
// constant Potts model; with degrees for masses it is modularity.
import { groupBy } from "../../../platform/mod.ts"
import { type Draw, indexes, shuffledIndexes } from "./random.ts"

export interface Edge {
  readonly from: number
  readonly to: number
  readonly weight: number
}

/** Undirected. The edges of node `n` are at `starts[n]` up to `starts[n + 1]` in `targets` and `weights`. */
interface Graph {
  readonly masses: Float64Array
  readonly starts: Int32Array
  readonly targets: ArrayLike<number>
  readonly weights: ArrayLike<number>
}

const add = (numbers: Float64Array | Int32Array, at: number, amount: number): number => {
  const sum = (numbers[at] ?? 0) + amount
  numbers[at] = sum
  return sum
}

export const graphOf = (masses: Float64Array, edges: ReadonlyArray<Edge>): Graph => {
  const starts = new Int32Array(masses.length + 1)
  for (const { from, to } of edges) for (const node of [from, to]) add(starts, node, 1)
  for (let node = 1; node < starts.length; node++) add(starts, node, starts[node - 1] ?? 0)
  const [targets, weights] = [new Int32Array(2 * edges.length), new Float32Array(2 * edges.length)]
  const link = (node: number, target: number, weight: number) => {
    const at = add(starts, node, -1)
    targets[at] = target
    weights[at] = weight
  }
  for (const { from, to, weight } of edges) {
    link(from, to, weight)
    link(to, from, weight)
  }
  return { masses, starts, targets, weights }
}

const eachEdge = (graph: Graph, node: number, visit: (target: number, weight: number) => void): void => {
  for (let at = graph.starts[node] ?? 0, end = graph.starts[node + 1] ?? 0; at < end; at++) {
    visit(graph.targets[at] ?? 0, graph.weights[at] ?? 0)
  }
}

/** Sums the weight from some nodes to each group. */
const weightsByGroup = (
  graph: Graph,
  nodes: ReadonlyArray<number>,
  groups: Int32Array,
  counts: (target: number) => boolean = () => true,
): ReadonlyMap<number, number> => {
  const sums = new Map<number, number>()
  for (const node of nodes) {
    eachEdge(graph, node, (target, weight) => {
      const group = groups[target] ?? 0
      if (counts(target)) sums.set(group, (sums.get(group) ?? 0) + weight)
    })
  }
  return sums
}

const massesByGroup = ({ masses }: Graph, groups: Int32Array, count = masses.length): Float64Array => {
  const totals = new Float64Array(count)
  for (const [node, group] of groups.entries()) add(totals, group, masses[node] ?? 0)
  return totals
}

/** Below this, a gain is rounding error, and acting on it could cycle for ever. */
const LEAST_GAIN = 1e-9

interface Partition {
  readonly graph: Graph
  readonly resolution: number
  readonly groups: Int32Array
  /** The mass of each group. */
  readonly totals: Float64Array
}

/** Takes a node out of its group and puts it where it gains most: with its links, or in `empty`. Says whether that is elsewhere. */
const rehome = (
  node: number,
  links: ReadonlyMap<number, number>,
  { graph, groups, totals, resolution }: Partition,
  empty?: number,
): boolean => {
  const [home, mass] = [groups[node] ?? 0, graph.masses[node] ?? 0]
  add(totals, home, -mass)
  const gainIn = (group: number) => (links.get(group) ?? 0) - resolution * mass * (totals[group] ?? 0)
  let best = empty !== undefined && gainIn(home) < -LEAST_GAIN ? empty : home
  for (const group of links.keys()) if (gainIn(group) > gainIn(best) + LEAST_GAIN) best = group
  add(totals, best, mass)
  groups[node] = best
  return best !== home
}

const moveNodes = (graph: Graph, groups: Int32Array, resolution: number, draw: Draw): void => {
  const state = { graph, groups, resolution, totals: massesByGroup(graph, groups) }
  const sizes = new Int32Array(groups.length)
  for (const group of groups) add(sizes, group, 1)
  const empty = [...sizes.keys()].filter((group) => sizes[group] === 0)
  // A set is visited in insertion order, additions included, so it serves as a queue without repeats.
  const waiting = new Set(shuffledIndexes(groups.length, draw))
  for (const node of waiting) {
    waiting.delete(node)
    const home = groups[node] ?? 0
    if (!rehome(node, weightsByGroup(graph, [node], groups), state, empty.at(-1))) continue
    if (add(sizes, groups[node] ?? 0, 1) === 1) empty.pop()
    if (add(sizes, home, -1) === 0) empty.push(home)
    eachEdge(graph, node, (target) => {
      if (groups[target] !== groups[node]) waiting.add(target)
    })
  }
}

/** Splits each community into connected parts, by merging lone nodes within it. */
const refine = (graph: Graph, communities: Int32Array, resolution: number, draw: Draw): Int32Array => {
  const groups = indexes(communities.length)
  const state = { graph, groups, resolution, totals: graph.masses.slice() }
  const joined = new Uint8Array(groups.length)
  for (const node of shuffledIndexes(groups.length, draw)) {
    if (joined[node]) continue
    const links = weightsByGroup(graph, [node], groups, (target) => communities[target] === communities[node])
    if (rehome(node, links, state)) joined[groups[node] ?? 0] = 1
  }
  return groups
}

/** The nodes of each group, in order of first appearance. */
export const membersOf = (groups: Int32Array): ReadonlyArray<ReadonlyArray<number>> => [
  ...groupBy(groups.keys(), (node) => groups[node]).values(),
]

const numbered = (members: ReadonlyArray<ReadonlyArray<number>>, nodes: number): Int32Array => {
  const groups = new Int32Array(nodes)
  for (const [group, list] of members.entries()) for (const node of list) groups[node] = group
  return groups
}

const collapse = (graph: Graph, members: ReadonlyArray<ReadonlyArray<number>>, parts: Int32Array): Graph => {
  const starts = new Int32Array(members.length + 1)
  const targets: Array<number> = []
  const weights: Array<number> = []
  for (const [part, nodes] of members.entries()) {
    for (const [target, weight] of weightsByGroup(graph, nodes, parts, (other) => parts[other] !== part)) {
      targets.push(target)
      weights.push(weight)
    }
    starts[part + 1] = targets.length
  }
  return { masses: massesByGroup(graph, parts, members.length), starts, targets, weights }
}

/** Each node's community. Every community is connected. */
export const leiden = (
  graph: Graph,
  resolution: number,
  draw: Draw,
  communities = indexes(graph.masses.length),
): Int32Array => {
  moveNodes(graph, communities, resolution, draw)
  const members = membersOf(refine(graph, communities, resolution, draw))
  const parts = numbered(members, communities.length)
  if (members.length === communities.length) return parts
  const inherited = Int32Array.from(members, ([first = 0]) => communities[first] ?? 0)
  const start = numbered(membersOf(inherited), members.length)
  const above = leiden(collapse(graph, members, parts), resolution, draw, start)
  return parts.map((part) => above[part] ?? 0)
}
