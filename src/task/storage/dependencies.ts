// The part of the dependency graph that is worth drawing.

import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { findAll } from "../../store/mod.ts"
import { among, Row, selectRows } from "./listing.ts"
import { idsOf, TermRow } from "./tasks.ts"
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

/** The tasks linked to one task, finished or not; else the unfinished tasks that are linked to each other. */
export const dependencyGraph = Effect.fnUntraced(function* (around: string | undefined, limit: number | undefined) {
  const edges = yield* dependencies(around === undefined ? "unfinished" : "all")
  const ids = connected(edges, around === undefined ? edges.map(({ to }) => to) : [around])
  const tasks = yield* selectRows({ where: [among(ids.slice(0, limit))] })
  const shown = new Set(idsOf(tasks))
  return { tasks, edges: edges.filter(({ from, to }) => shown.has(from) && shown.has(to)), total: ids.length }
})
