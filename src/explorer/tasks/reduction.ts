import { groupBy } from "../../platform/mod.ts"

interface Edge {
  readonly from: string
  readonly to: string
}

/** The edges that no longer path implies. What is left says the same, and can be read. */
export const withoutShortcuts = <E extends Edge>(edges: ReadonlyArray<E>): ReadonlyArray<E> => {
  const leaving = groupBy(edges, ({ from }) => from)
  const next = (id: string) => leaving.get(id)?.map(({ to }) => to) ?? []
  return [...leaving].flatMap(([id, own]) => {
    const further = new Set(next(id).flatMap(next))
    for (const each of further) for (const beyond of next(each)) further.add(beyond)
    // On a cycle every edge is implied by the others, and none may go.
    return further.has(id) ? own : own.filter(({ to }) => !further.has(to))
  })
}
