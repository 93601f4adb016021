import * as Order from "effect/Order"
import { groupBy, keysOf } from "../../platform/mod.ts"
import type { SharedHistory } from "../merge/history.ts"
import { differences, type NewEvent, type Stamp } from "../rules/event.ts"
import { type Edge, hasEdge } from "../rules/graph.ts"
import type { Task } from "../rules/task.ts"
import { byId } from "../storage/tasks.ts"
import { importedEvent } from "./foreign.ts"
import { sharedChange } from "./history.ts"
import type { Arrival, Here } from "./matching.ts"
import { edgesToDrop, withoutEdge } from "./prune.ts"

/** The edge that was added last, which is the same one in every store. */
const latestOf = (edges: ReadonlyArray<Edge>, historyOf: (id: string) => SharedHistory): Edge | undefined => {
  const rank = (edge: Edge) => {
    const holds = ({ after = [], parent = null }: NewEvent["data"]["new"]) => hasEdge({ after, parent }, edge)
    const added = historyOf(edge.task).findLast(({ data }) => holds(data.new) && !holds(data.old))
    return [added?.clock ?? 0, added?.uid ?? ""] as const
  }
  return edges.toSorted(Order.mapInput(Order.tuple(Order.number, Order.string), rank)).at(-1)
}

/** Adds the events that keep tasks from waiting on each other. `merged` holds the histories that were merged. */
export const withoutCycles = (
  drafts: ReadonlyArray<Arrival>,
  result: Map<string, Task>,
  merged: ReadonlyMap<string, SharedHistory>,
  here: Here,
  by: Stamp,
  warn: (line: string) => void,
): ReadonlyArray<Arrival> => {
  const arriving = new Set(drafts.filter(({ events }) => events.length > 0).map(({ id }) => id))
  const histories = new Map(merged)
  const historyOf = (id: string) => histories.get(id) ?? here.historyOf(id)
  const uidOf = (id: string) => here.uids.get(id) ?? ""
  const choose = (edges: ReadonlyArray<Edge>) => {
    if (merged.size > 0) return latestOf(edges, historyOf)
    const own = edges.filter(({ task }) => arriving.has(task))
    return own.find((each) => !hasEdge(here.tasks.get(each.task), each)) ?? own[0]
  }
  const removals = edgesToDrop(result, [...arriving], choose).flatMap((edge): Arrival["events"] => {
    const task = result.get(edge.task)
    if (!task) return []
    const reason = `dropped ${edge.kind === "after" ? "its dependency on" : "its parent"} ${edge.target}, which ${edge.why}`
    warn(`${task.id}: ${reason}`)
    const change = { type: "detached", set: withoutEdge(task, edge), reason } as const
    result.set(task.id, change.set)
    if (merged.size === 0) return importedEvent(task, change, by, task.updated_at, null)
    const events = sharedChange(task, historyOf(task.id), change, by, [edge.kind, uidOf(edge.target)])
    histories.set(task.id, [...historyOf(task.id), ...events])
    return events
  })
  const removalsOf = groupBy(removals, ({ task }) => task)
  // Another tracker's edge that is added only to be dropped again is no news.
  const isFutile = ({ id, known, events }: Arrival) =>
    known !== undefined &&
    !merged.has(id) &&
    removalsOf.has(id) &&
    events.every(({ type }) => type === "edited") &&
    keysOf(differences(known, { ...result.get(id), version: known.version, updated_at: known.updated_at })).length === 0
  const drafted = byId(drafts)
  const bystanders = [...removalsOf.keys()].filter((id) => !drafted.has(id))
  return [...drafts, ...bystanders.map((id) => ({ id, known: here.tasks.get(id), events: [] }))].map((each) => ({
    ...each,
    events: isFutile(each) ? [] : [...each.events, ...(removalsOf.get(each.id) ?? [])],
  }))
}
