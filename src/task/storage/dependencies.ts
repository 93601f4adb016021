// The part of the dependency graph that is worth drawing.

import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { groupBy, unique } from "../../platform/mod.ts"
import { findAll } from "../../store/mod.ts"
import { among, Row, selectRows } from "./listing.ts"
import { TermRow } from "./tasks.ts"
import { query } from "./transaction.ts"

/** `to` cannot finish before `from`: it comes `after` it, or is its `parent`. */
const Dependency = Schema.Struct({ from: Schema.String, to: Schema.String, kind: Schema.Literal("after", "parent") })
type Dependency = typeof Dependency.Type

export const DependencyGraph = Schema.Struct({
  tasks: Schema.Array(Row),
  edges: Schema.Array(Dependency),
  /** How many tasks there would be without a limit. */
  total: Schema.Int,
})

/** Most urgent first. */
const dependencies = (scope: "all" | "unfinished") =>
  query(function* ({ sql, project }) {
    const rows = yield* findAll({ ...TermRow, kind: Dependency.fields.kind })`
        select r.kind, r.task, r.term from task_terms r cross join tasks t cross join tasks other
        where r.project_id = ${project.id} and r.kind in ('after', 'parent')
          and t.project_id = r.project_id and t.id = r.task and other.project_id = r.project_id and other.id = r.term
          ${scope === "all" ? sql`` : sql`and t.closed_at is null and other.closed_at is null`}
        order by t.priority, t.created_at, length(t.id), t.id, r.kind, r.term`
    return rows.map(({ kind, task, term }) =>
      kind === "after" ? { from: term, to: task, kind } : { from: task, to: term, kind },
    )
  })

/** Everything linked to each start in turn, nearest first, so that a limit leaves whole groups. */
const connected = (edges: ReadonlyArray<Dependency>, starts: ReadonlyArray<string>): ReadonlyArray<string> => {
  const neighbours = new Map<string, Array<string>>()
  const link = (a: string, b: string) => neighbours.get(a)?.push(b) ?? neighbours.set(a, [b])
  for (const { from, to } of edges) {
    link(from, to)
    link(to, from)
  }
  const reached = new Set<string>()
  for (const start of starts) {
    if (reached.has(start)) continue
    const group = new Set([start])
    for (const id of group) for (const next of neighbours.get(id) ?? []) group.add(next)
    for (const id of group) reached.add(id)
  }
  return [...reached]
}

/** What a task waits for, nearest first: its dependencies, those that it has from its parents, and its parts. */
const holdingUp = (unfinished: ReadonlyArray<Dependency>, id: string): ReadonlyArray<string> => {
  const into = groupBy(unfinished, ({ to }) => to)
  const parents = new Map(unfinished.flatMap(({ from, to, kind }) => (kind === "parent" ? [[from, to] as const] : [])))
  const line = new Set([id])
  for (const each of line) line.add(parents.get(each) ?? id)
  const waits = [...line].flatMap((each) => into.get(each) ?? []).filter(({ kind }) => kind === "after")
  const found = new Set([id, ...waits.flatMap(({ from, to }) => [from, to])])
  for (const each of found)
    if (each === id || !line.has(each)) for (const { from } of into.get(each) ?? []) found.add(from)
  return [...found]
}

/**
 * The tasks linked to one task: what holds it up, then its neighbours, then the unfinished, and last the finished.
 * Without one, the unfinished tasks that are linked to each other.
 */
export const dependencyGraph = Effect.fnUntraced(function* (around: string | undefined, limit: number | undefined) {
  const unfinished = yield* dependencies("unfinished")
  const edges = around === undefined ? unfinished : yield* dependencies("all")
  const ids =
    around === undefined
      ? connected(
          edges,
          edges.map(({ to }) => to),
        )
      : unique([
          ...holdingUp(unfinished, around),
          ...edges.flatMap(({ from, to }) => (from === around ? to : to === around ? from : [])),
          ...connected(unfinished, [around]),
          ...connected(edges, [around]),
        ])
  const places = new Map(ids.slice(0, limit).map((id, at) => [id, at]))
  const rows = yield* selectRows({ where: [among(places.keys())] })
  const tasks = around === undefined ? rows : rows.sort((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0))
  return { tasks, edges: edges.filter(({ from, to }) => places.has(from) && places.has(to)), total: ids.length }
})
