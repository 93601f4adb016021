import { unique } from "../../platform/mod.ts"
import { isClosed, type Task } from "./task.ts"

/** What decides whether a task waits. */
export interface Node extends Pick<Task, "id" | "status" | "parent" | "after" | "superseded_by"> {
  /** Its unfinished children. */
  readonly children: ReadonlyArray<string>
}

export type Graph = ReadonlyMap<string, Node>

/** The tasks that `blockersOf` reads next, for a loader to fetch. */
export const neighbours = (node: Omit<Node, "children">): ReadonlyArray<string> =>
  [...(isClosed(node) ? [] : [node.parent, ...node.after]), node.superseded_by].filter((id) => id !== null)

/** Follows one kind of reference until it ends or comes round again. */
const chain = (graph: Graph, start: string, next: (node: Node) => string | null): ReadonlyArray<Node> => {
  const seen = new Set<Node>()
  for (let node = graph.get(start); node && !seen.has(node); node = graph.get(next(node) ?? "")) seen.add(node)
  return [...seen]
}

/** A dependency on a superseded task follows the successor. */
export const successorOf = (graph: Graph, id: string): Node | undefined =>
  chain(graph, id, (node) => node.superseded_by).at(-1)

/** One reason to wait: `owner`, the task or an ancestor, depends on `declared`, for which `blocker` now stands. */
interface Wait {
  readonly blocker: Node
  readonly owner: string
  readonly declared: string
}

/** The unfinished dependencies of a task and of its ancestors, climbing until a closed one. */
export const blockersOf = (graph: Graph, id: string): ReadonlyArray<Wait> =>
  chain(graph, id, (node) => (isClosed(node) ? null : node.parent))
    .filter((node) => !isClosed(node))
    .flatMap(({ id: owner, after }) =>
      after.flatMap((declared) => {
        const blocker = successorOf(graph, declared)
        return blocker && !isClosed(blocker) ? [{ blocker, owner, declared }] : []
      }),
    )

/** Everything that must close before a task can: its blockers, then its children. */
export const waitsOn = (graph: Graph, id: string): ReadonlyArray<string> => {
  const node = graph.get(id)
  if (!node || isClosed(node)) return []
  return unique([...blockersOf(graph, id).map(({ blocker }) => blocker.id), ...node.children])
}

/** Tasks that would wait on each other for ever, as a path that ends where it began. */
export const findCycle = (
  graph: Graph,
  starts: Iterable<string>,
  cleared = new Set<string>(),
): ReadonlyArray<string> | undefined => {
  // A stack of its own, since a chain of dependencies can be deeper than the call stack.
  const stack = [{ id: "", pending: [...starts].reverse() }]
  const onPath = new Set<string>()
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.pending.pop()
    if (next === undefined) {
      cleared.add(top.id)
      onPath.delete(top.id)
      stack.pop()
    } else if (onPath.has(next)) {
      const path = [...onPath]
      return [...path.slice(path.indexOf(next)), next]
    } else if (!cleared.has(next)) {
      onPath.add(next)
      stack.push({ id: next, pending: waitsOn(graph, next).toReversed() })
    }
  }
  return undefined
}

/** Every ancestor is read for each task that a file brings, so a chain of them costs the square of its length. */
export const MOST_ANCESTORS = 100

export const hasTooManyAncestors = (id: string, parentOf: (id: string) => string | null | undefined): boolean => {
  const seen = new Set<string>()
  for (let above = parentOf(id); above && !seen.has(above); above = parentOf(above))
    if (seen.add(above).size > MOST_ANCESTORS) return true
  return false
}

/** A reference that can be taken back: `task` waits for, or is a child of, `target`. */
export interface Edge {
  readonly kind: "after" | "parent"
  readonly task: string
  readonly target: string
}

/** The references that make up a cycle, dependencies first. */
export const edgesOn = (graph: Graph, cycle: ReadonlyArray<string>): ReadonlyArray<Edge> =>
  cycle
    .slice(1)
    .flatMap((to, at): ReadonlyArray<Edge> => {
      const from = cycle[at] ?? to
      const wait = blockersOf(graph, from).find(({ blocker }) => blocker.id === to)
      if (!wait) return [{ kind: "parent", task: to, target: from }]
      const parent = wait.owner === from ? undefined : graph.get(from)?.parent
      const inherited: ReadonlyArray<Edge> = parent ? [{ kind: "parent", task: from, target: parent }] : []
      return [{ kind: "after", task: wait.owner, target: wait.declared }, ...inherited]
    })
    .sort((a, b) => Number(a.kind === "parent") - Number(b.kind === "parent"))

export const hasEdge = (task: Pick<Task, "after" | "parent"> | undefined, { kind, target }: Edge): boolean =>
  kind === "after" ? task?.after.includes(target) === true : task?.parent === target

const PATH_SHOWN = 12

export const describeCycle = (cycle: ReadonlyArray<string>): string =>
  (cycle.length > PATH_SHOWN ? [...cycle.slice(0, PATH_SHOWN - 2), "...", ...cycle.slice(-2)] : cycle).join(" -> ")
