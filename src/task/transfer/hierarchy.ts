// In Orlop a parent waits for its children, and they for its dependencies. Other trackers have neither rule, or one.
import { MOST_ANCESTORS } from "../rules/graph.ts"
import { foldId, isClosed } from "../rules/task.ts"
import type { ForeignTask } from "./records.ts"

/**
 * Turns a parent into a link wherever those rules would change which child is ready: if the child depends on an
 * ancestor, or if an ancestor is blocked and its source does not pass that down.
 */
export const withSourceReadiness = (
  records: ReadonlyArray<ForeignTask>,
  passesDown: (ancestor: ForeignTask) => boolean,
  warn: (line: string) => void,
): ReadonlyArray<ForeignTask> => {
  const byId = new Map(records.map((each) => [foldId(each.id), each]))
  const unfinished = (id: string | null) => {
    const found = byId.get(foldId(id ?? ""))
    return found && !isClosed(found) ? found : undefined
  }
  const blockersOf = (record: ForeignTask) => record.after.flatMap((id) => unfinished(id) ?? [])
  const ancestorsOf = (record: ForeignTask): ReadonlySet<ForeignTask> => {
    const seen = new Set<ForeignTask>()
    for (let above = unfinished(record.parent); above && !seen.has(above); above = unfinished(above.parent)) {
      if (seen.add(above).size > MOST_ANCESTORS) break
    }
    return seen
  }
  return records.map((record) => {
    if (record.parent === null || isClosed(record)) return record
    const [ancestors, own] = [ancestorsOf(record), blockersOf(record)]
    // A parent that depends on its own children says only what Orlop's rule already does.
    const holdsBack = (ancestor: ForeignTask) =>
      !passesDown(ancestor) && blockersOf(ancestor).some((each) => !ancestorsOf(each).has(ancestor))
    const why = own.some((each) => ancestors.has(each))
      ? "it depends on an ancestor"
      : own.length === 0 && [...ancestors].some(holdsBack) && "it is ready while an ancestor is blocked"
    if (!why) return record
    warn(`${record.id}: its parent ${record.parent} is kept as a link, since ${why}`)
    return { ...record, parent: null, links: [...record.links, { target: record.parent, type: "related" }] }
  })
}
