import { describeCycle, type Edge, edgesOn, findCycle, hasEdge, type Node } from "../rules/graph.ts"
import { isClosed, type Task } from "../task.ts"

export interface Dropped extends Edge {
  readonly why: string
}

export const withoutEdge = <A extends Pick<Task, "after" | "parent">>(task: A, { kind, target }: Edge): A =>
  kind === "parent" ? { ...task, parent: null } : { ...task, after: task.after.filter((id) => id !== target) }

/** The references of arriving tasks that lead nowhere, or that would make tasks wait on each other. */
export const edgesToDrop = (
  before: ReadonlyMap<string, Task>,
  after: ReadonlyMap<string, Task>,
  arriving: ReadonlySet<string>,
): ReadonlyArray<Dropped> => {
  const graph = new Map<string, Node & { children: Array<string> }>()
  for (const task of after.values()) {
    const { id, status, parent, superseded_by } = task
    graph.set(id, { id, status, parent, after: task.after, superseded_by, children: [] })
  }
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

  for (const task of arriving) {
    const { parent = null, after = [] } = graph.get(task) ?? {}
    if (parent !== null && !graph.has(parent)) drop({ kind: "parent", task, target: parent }, "is not imported")
    for (const target of after) if (!graph.has(target)) drop({ kind: "after", task, target }, "is not imported")
  }
  // Dropping an edge makes no new cycle, so what one search has cleared stays clear.
  const cleared = new Set<string>()
  for (let cycle = findCycle(graph, arriving, cleared); cycle; cycle = findCycle(graph, arriving, cleared)) {
    const own = edgesOn(graph, cycle).filter(({ task }) => arriving.has(task))
    const edge = own.find((each) => !hasEdge(before.get(each.task), each)) ?? own[0]
    if (!edge) break
    drop(edge, `would make a cycle: ${describeCycle(cycle)}`)
  }
  return dropped
}
