// The tasks of an earlier import that their source no longer has.
import { counted, groupBy } from "../../platform/mod.ts"
import { foldId, isClosed, type Task } from "../rules/task.ts"
import type { Shipment } from "./records.ts"

const sourceIdOf = ({ source_id }: Task): string => foldId(source_id ?? "")

/** What the ids of one tracker, or of one tag, begin with: `shop-` for `shop-a1.2`. */
const prefixOf = (id: string): string => id.slice(0, id.lastIndexOf("-") + 1)

/**
 * Gives the tasks that were surely deleted, and warns of those that are only absent: an export may be filtered, and a
 * board may be another branch's. `matched` holds the ids here of the shipment's records.
 */
export const removedFrom = (
  { format, foreign, deleted, unreadable }: Shipment,
  tasks: ReadonlyMap<string, Task>,
  matched: ReadonlySet<string>,
  warn: (line: string) => void,
): ReadonlyArray<Task> => {
  const imported = [...tasks.values()].filter(({ source_id }) => source_id !== null)
  const tombstones = new Map(deleted.map(({ id, created_at }) => [foldId(id), created_at]))
  const isDeleted = (task: Task) => [null, task.created_at].some((at) => at === tombstones.get(sourceIdOf(task)))
  const ids = new Set(foreign.map(({ id }) => foldId(id)))
  const prefixes = new Set(Array.from(ids, prefixOf))
  const related = imported.filter((task) => prefixes.has(prefixOf(sourceIdOf(task))) && !isDeleted(task))
  const absent = related.filter((task) => !isClosed(task) && !ids.has(sourceIdOf(task)))
  // A file that lacks half of them is an extract, or another project's.
  const isWhole = unreadable.length === 0 && related.filter(({ id }) => matched.has(id)).length > absent.length
  const isOnlySource = [...groupBy(related, sourceIdOf)].every(
    ([sourceId, [first, second]]) => first && !second && (!ids.has(sourceId) || matched.has(first.id)),
  )
  // task-master's one file holds every task.
  if (isWhole && isOnlySource && format === "task-master") return absent
  if (isWhole && isOnlySource && absent.length > 0)
    warn(
      `the source lacks ${counted(absent.length, "unfinished task")} of an earlier import; cancel any that it deleted: ${absent.map(({ id }) => id).join(", ")}`,
    )
  return imported.filter((task) => isDeleted(task) && !matched.has(task.id))
}
