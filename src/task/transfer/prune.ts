import { describeCycle, type Edge, edgesOn, findCycle, type Node, successorOf } from "../rules/graph.ts"
import { foldId, INDEFINITELY, isClosed, type Task } from "../rules/task.ts"
import type { Shipment } from "./records.ts"

interface Dropped extends Edge {
  readonly why: string
}

export const withoutEdge = <A extends Pick<Task, "after" | "parent">>(task: A, { kind, target }: Edge): A =>
  kind === "parent" ? { ...task, parent: null } : { ...task, after: task.after.filter((id) => id !== target) }

/** The references of arriving tasks that would make tasks wait on each other. `choose` picks one of a cycle's. */
export const edgesToDrop = (
  tasks: ReadonlyMap<string, Omit<Node, "children">>,
  arriving: ReadonlyArray<string>,
  choose: (edges: ReadonlyArray<Edge>) => Edge | undefined,
): ReadonlyArray<Dropped> => {
  const graph = new Map<string, Node & { children: Array<string> }>()
  for (const { id, status, parent, after, superseded_by } of tasks.values())
    graph.set(id, { id, status, parent, after, superseded_by, children: [] })
  for (const node of graph.values())
    if (node.parent !== null && !isClosed(node)) graph.get(node.parent)?.children.push(node.id)

  const dropped: Array<Dropped> = []
  const drop = (edge: Edge, why: string) => {
    const node = graph.get(edge.task)
    if (node) graph.set(node.id, withoutEdge(node, edge))
    const parent = edge.kind === "parent" ? graph.get(edge.target) : undefined
    if (parent) graph.set(parent.id, { ...parent, children: parent.children.filter((id) => id !== edge.task) })
    dropped.push({ ...edge, why })
  }

  // A task that was superseded passes those who waited for it on to its successor.
  const starts = arriving.map((id) => successorOf(graph, id)?.id ?? id)
  // Dropping an edge makes no new cycle, so what one search has cleared stays clear.
  const cleared = new Set<string>()
  for (let cycle = findCycle(graph, starts, cleared); cycle; cycle = findCycle(graph, starts, cleared)) {
    const edge = choose(edgesOn(graph, cycle))
    if (!edge) break
    drop(edge, `would make a cycle: ${describeCycle(cycle)}`)
  }
  return dropped
}

/** Tasks that depend on each other are never ready in their source. Dropping one edge must not make them so here. */
export const withDeadlocksDeferred = (shipment: Shipment): Shipment => {
  const waiting = shipment.foreign
    .filter((record) => !isClosed(record) && record.after.length > 0)
    .map(({ id, status, after }) => ({
      id: foldId(id),
      status,
      parent: null,
      after: after.map(foldId).filter((each) => each !== foldId(id)),
      superseded_by: null,
    }))
  const graph = new Map(waiting.map((node) => [node.id, node]))
  const stuck = new Set<string>()
  edgesToDrop(graph, [...graph.keys()], (edges) => {
    for (const { task } of edges) stuck.add(task)
    return edges[0]
  })
  const held = new Set(shipment.foreign.filter(({ id, status }) => status === "open" && stuck.has(foldId(id))))
  return {
    ...shipment,
    foreign: shipment.foreign.map((each) => (held.has(each) ? { ...each, defer_until: INDEFINITELY } : each)),
    warnings: [
      ...shipment.warnings,
      ...Array.from(held, ({ id }) => `${id}: deferred, since its dependencies lead back to it in its source`),
    ],
  }
}
