import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { groupBy, same, unique } from "../../platform/mod.ts"
import { findAll, inBatches, jsonList, Text, TextOrNull } from "../../store/mod.ts"
import { Cycle } from "../errors.ts"
import type { Acting } from "../rules/acting.ts"
import {
  describeCycle,
  type Edge,
  edgesOn,
  findCycle,
  type Graph,
  hasEdge,
  type Node,
  neighbours,
  successorOf,
  waitsOn,
} from "../rules/graph.ts"
import { isClosed, isDeferred, Status, type Task } from "../rules/task.ts"
import { listColumn, loadTasks, type TermKind, TermRow, termsFor } from "./tasks.ts"
import { type Query, query, TaskTransaction } from "./transaction.ts"

/** Collects everything that can be reached from some ids, one query a step. */
const reach = Effect.fnUntraced(function* (
  starts: Iterable<string>,
  step: (ids: ReadonlyArray<string>) => Query<ReadonlyArray<string>>,
) {
  const seen = new Set(starts)
  for (let frontier = [...seen]; frontier.length > 0; ) {
    frontier = unique(yield* step(frontier)).filter((id) => !seen.has(id))
    for (const id of frontier) seen.add(id)
  }
  return seen
})

/** The unfinished tasks that refer to any of some tasks, oldest first. */
const unfinishedWith = (kind: TermKind, ids: Iterable<string>) =>
  query(
    // `cross join` fixes the order: SQLite would otherwise walk every unfinished task.
    ({ sql, project }) => findAll(TermRow)`
      select r.term, r.task from task_terms r cross join tasks t
      where r.project_id = ${project.id} and r.kind = ${kind} and r.term in ${jsonList(sql, ids)}
        and t.project_id = r.project_id and t.id = r.task and t.closed_at is null
      order by t.created_at, length(t.id), t.id`,
  )

const tasksOf = (rows: ReadonlyArray<{ readonly task: string }>) => rows.map(({ task }) => task)

/** The tasks themselves and the unfinished ones beneath them, parents first. */
export const withDescendants = (ids: Iterable<string>): Query<ReadonlySet<string>> =>
  reach(ids, (frontier) => Effect.map(unfinishedWith("parent", frontier), tasksOf))

const loadNodes = Effect.fnUntraced(function* (ids: ReadonlyArray<string>) {
  const below = groupBy(yield* unfinishedWith("parent", ids), ({ term }) => term)
  return (yield* loadTasks(ids)).map(({ id, status, parent, after, superseded_by }): Node => {
    return { id, status, parent, after, superseded_by, children: tasksOf(below.get(id) ?? []) }
  })
})

const explore = (starts: Iterable<string>, next: (node: Node) => ReadonlyArray<string>) =>
  Effect.suspend(() => {
    const graph = new Map<string, Node>()
    const step = (ids: ReadonlyArray<string>) =>
      Effect.map(loadNodes(ids), (nodes) => {
        for (const node of nodes) graph.set(node.id, node)
        return nodes.flatMap(next)
      })
    return Effect.as(reach(starts, step), graph)
  })

/** Enough of the graph to say what some tasks wait on: their ancestors, dependencies and those's successors. */
export const surroundingsOf = Effect.fnUntraced(function* (ids: Iterable<string>) {
  const lineage = yield* explore(ids, (node) => (node.parent === null || isClosed(node) ? [] : [node.parent]))
  const others = [...lineage.values()].flatMap(neighbours).filter((id) => !lineage.has(id))
  const dependencies = yield* explore(others, ({ superseded_by }) => (superseded_by === null ? [] : [superseded_by]))
  return new Map([...lineage, ...dependencies])
})

/** Everything that some tasks wait on, however indirectly. */
export const upstreamOf = (ids: Iterable<string>): Query<Graph> =>
  explore(ids, (node) => [...neighbours(node), ...(isClosed(node) ? [] : node.children)])

export interface Revision {
  readonly before: Task | undefined
  readonly after: Task
}

const shapeOf = (task: Task | undefined) => task && [isClosed(task), task.parent, task.after, task.superseded_by]

const isReshaped = ({ before, after }: Revision) => !same(shapeOf(before), shapeOf(after))

const recountDependents = (ids: Iterable<string>) =>
  query(
    ({ sql, project }) => sql`update tasks set dependents = (
        select count(*) from task_terms r cross join tasks waiting
        where r.project_id = tasks.project_id and r.kind = 'after' and r.term = tasks.id
          and waiting.project_id = r.project_id and waiting.id = r.task and waiting.closed_at is null
      ) where project_id = ${project.id} and id in ${jsonList(sql, ids)}`,
  )

/**
 * Brings `blocked_by` and `dependents` up to date for the tasks that some revisions can affect, which is what
 * lets `ready` read one index. Gives the ids that became ready.
 */
export const refreshReadiness = Effect.fnUntraced(function* (revisions: ReadonlyArray<Revision>) {
  const { sql, project, by } = yield* TaskTransaction
  const reshaped = revisions.filter(isReshaped).filter(({ before, after }) => before || neighbours(after).length > 0)
  if (reshaped.length === 0) return []
  const versions = reshaped.flatMap(({ before, after }) => (before ? [before, after] : [after]))
  yield* recountDependents(new Set(versions.flatMap(({ after }) => after)))

  const ids = reshaped.map(({ after }) => after.id)
  const stoodFor = yield* reach(ids, (frontier) => Effect.map(termsFor("successor", frontier), tasksOf))
  const dependents = tasksOf(yield* unfinishedWith("after", stoodFor))
  const affected = new Set([
    ...(yield* withDescendants([...ids, ...dependents])),
    ...versions.flatMap(({ parent }) => parent ?? []),
  ])
  const graph = yield* surroundingsOf(affected)
  const rows = Array.from(affected, (id) => ({ id, blocked_by: listColumn(waitsOn(graph, id)) }))

  const freed = rows.flatMap(({ id, blocked_by }) => (blocked_by === null ? [id] : []))
  const wereBlocked = yield* findAll({ id: Text, status: Status, defer_until: TextOrNull })`
        select id, status, defer_until from tasks
        where project_id = ${project.id} and id in ${jsonList(sql, freed)} and blocked_by is not null`
  yield* inBatches(rows, (batch) => {
    const values = sql.csv(batch.map(({ id, blocked_by }) => sql`(${id}, ${blocked_by})`))
    return sql`with fresh (id, blocked_by) as materialized (values ${values})
      update tasks set blocked_by = fresh.blocked_by from fresh
      where tasks.project_id = ${project.id} and tasks.id = fresh.id and tasks.id in (select id from fresh)`
  })
  return wereBlocked.filter((task) => task.status === "open" && !isDeferred(task, by.now)).map(({ id }) => id)
})

const undoing = ({ kind, task, target }: Edge, by: Acting): string =>
  kind === "after" ? command`task undep ${task} ${target} ${by.as}` : command`task edit ${task} --parent none ${by.as}`

/** Fails, and so rolls the revisions back, if they make unfinished tasks wait on each other. */
export const refuseCycles = Effect.fnUntraced(function* (revisions: ReadonlyArray<Revision>) {
  const { by } = yield* TaskTransaction
  // Nothing waits on a lone new task but its parent.
  const isHarmless = ({ before, after }: Revision) => revisions.length === 1 && !before && after.parent === null
  const starts = revisions
    .filter((revision) => isReshaped(revision) && !isHarmless(revision))
    .flatMap(({ after }) => (isClosed(after) ? (after.superseded_by ?? []) : after.id))
  if (starts.length === 0) return
  const graph = yield* upstreamOf(starts)
  const cycle = findCycle(
    graph,
    starts.map((id) => successorOf(graph, id)?.id ?? id),
  )
  if (!cycle) return
  const earlier = new Map(revisions.map(({ before, after }) => [after.id, before]))
  const edge = edgesOn(graph, cycle).find((each) => !earlier.has(each.task) || hasEdge(earlier.get(each.task), each))
  const stored = cycle.find((id) => !earlier.has(id) || earlier.get(id))
  return yield* new Cycle({
    tasks: cycle,
    message: "these tasks would wait on each other for ever",
    missing: [`cycle: ${describeCycle(cycle)}`],
    hint: edge ? undoing(edge, by) : stored ? command`task show ${stored} ${by.as}` : command`task define dependency`,
  })
})
