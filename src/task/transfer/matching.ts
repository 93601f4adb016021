// Which task here each record of an import is a copy of, and what the others will be called.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { counted, groupBy, unique } from "../../platform/mod.ts"
import { isSameText } from "../merge/criteria.ts"
import { derivedUid, type SharedHistory } from "../merge/history.ts"
import type { NewEvent } from "../rules/event.ts"
import { foldId, isClosed, isUidOfOrigin, type Task, uidOfOrigin } from "../rules/task.ts"
import { allocateIds, reserveIds } from "../storage/tasks.ts"
import { type ForeignTask, type History, isUsableId, type Shipment } from "./records.ts"
import type { FieldConflict } from "./report.ts"

const importedAmong = (tasks: Here["tasks"]) => [...tasks.values()].filter(({ source_id }) => source_id !== null)

const sourceIdOf = ({ source_id }: Task): string => foldId(source_id ?? "")

/** What the ids of one tracker, or of one tag, begin with: `shop-` for `shop-a1.2`. */
const prefixOf = (id: string): string => id.slice(0, id.lastIndexOf("-") + 1)

/**
 * Gives the tasks that were surely deleted, and warns of those that are only absent: an export may be filtered, and a
 * board may be another branch's. `matched` holds the ids here of the shipment's records.
 */
export const removedFrom = (
  { format, foreign, deleted, unreadable }: Shipment,
  tasks: Here["tasks"],
  matched: ReadonlySet<string>,
  warn: (line: string) => void,
): ReadonlyArray<Task> => {
  const imported = importedAmong(tasks)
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

export type Incoming = ForeignTask | History

export interface Here {
  readonly tasks: ReadonlyMap<string, Task>
  /** By id. */
  readonly uids: ReadonlyMap<string, string>
  readonly historyOf: (id: string) => SharedHistory
}

/** Where one record of an import goes. */
export interface Destination {
  readonly id: string
  /** The task that it is a copy of, and that task's history. */
  readonly known: Task | undefined
  readonly history: SharedHistory
  /** The id here of a task that the source names by its id. */
  readonly resolve: (sourceId: string) => string | undefined
  readonly idOfUid: (uid: string) => string | undefined
  readonly warn: (line: string) => void
}

export interface Arrival {
  readonly id: string
  readonly known: Task | undefined
  /** An event that was exported keeps its number, which orders it among the others. */
  readonly events: ReadonlyArray<NewEvent & { readonly seq?: number; readonly uid?: string; readonly clock?: number }>
  readonly conflicts?: ReadonlyArray<FieldConflict>
}

export const uidOf = (record: Incoming): string =>
  "events" in record
    ? (record.uid ?? uidOfOrigin(record.created_at, record.source_id ?? record.id))
    : uidOfOrigin(record.created_at ?? derivedUid(record.title), record.id)

const tasksBySource = ({ tasks }: Here) => {
  const groups = groupBy(importedAmong(tasks), sourceIdOf)
  return (sourceId: string): ReadonlyArray<Task> => groups.get(foldId(sourceId)) ?? []
}

/**
 * A tracker that dates nothing gives only an id to go by, and every project of task-master has a task 1. So an id
 * names the same task if its words are the same, or if that is so of half the ids that the file and the store share.
 */
const matchForeign = (
  records: ReadonlyArray<ForeignTask>,
  here: Here,
  byUid: (record: Incoming) => Task | undefined,
) => {
  const namesakes = tasksBySource(here)
  const alike = ({ id, title, body }: ForeignTask) =>
    namesakes(id).find((task) =>
      here.historyOf(task.id).some(({ data }) => data.new.title === title || (body !== "" && data.new.body === body)),
    )
  const shared = records.filter(({ id, created_at }) => created_at === null && namesakes(id).length > 0)
  const isSameSource = shared.filter(alike).length * 2 >= shared.length
  return (record: ForeignTask): Task | undefined =>
    byUid(record) ??
    (record.created_at === null
      ? (alike(record) ?? (isSameSource ? namesakes(record.id).at(-1) : undefined))
      : namesakes(record.id).find(({ created_at }) => created_at === record.created_at))
}

/** A copy that has been through a release before 0.3 has lost its uid, and is known by how it began. */
const matchHistory = (records: ReadonlyArray<History>, here: Here, byUid: (record: Incoming) => Task | undefined) => {
  const contemporaries = groupBy(here.tasks.values(), ({ created_at }) => created_at)
  const spokenFor = new Set(records.map(byUid))
  return (record: History): Task | undefined => {
    if (record.uid !== undefined && byUid(record)) return byUid(record)
    const [began] = record.events
    const alike = (contemporaries.get(record.created_at) ?? []).filter(({ id }) => {
      if (!isUidOfOrigin(uidOf(record)) && !isUidOfOrigin(here.uids.get(id) ?? "")) return false
      const [first] = here.historyOf(id)
      return first?.actor === began?.actor && isSameText(first?.data.new.title, began?.data.new.title)
    })
    const free = alike.filter((task) => !spokenFor.has(task))
    const found = alike.find(({ id }) => id === record.id && record.uid === undefined) ?? byUid(record) ?? free[0]
    spokenFor.add(found)
    return found
  }
}

/** Gives each record the id of the task that it is a copy of, else its own if that is free, else a fresh one. */
export const placeRecords = Effect.fnUntraced(function* (
  { foreign, histories }: Shipment,
  here: Here,
  warn: (line: string) => void,
) {
  const ids = new Map(Array.from(here.uids, ([id, uid]) => [uid, id]))
  const byUid = (record: Incoming) => here.tasks.get(ids.get(uidOf(record)) ?? "")
  const [ofForeign, ofHistory] = [matchForeign(foreign, here, byUid), matchHistory(histories, here, byUid)]
  const records: ReadonlyArray<Incoming> = [...foreign, ...histories]
  const known = new Map(records.map((each) => [each, ("events" in each ? ofHistory(each) : ofForeign(each))?.id]))
  for (const [record, id] of known) if (id !== undefined && !ids.has(uidOf(record))) ids.set(uidOf(record), id)

  const taken = new Set(Array.from(here.tasks.keys(), foldId))
  const fresh = [...groupBy(records, uidOf)].flatMap(([uid, [first]]) => (first && !ids.has(uid) ? first : []))
  const clashing = fresh.filter((record) => {
    if (taken.has(foldId(record.id)) || !isUsableId(record.id)) return true
    taken.add(foldId(record.id))
    ids.set(uidOf(record), record.id)
    return false
  })
  yield* reserveIds(fresh.map(({ id }) => id))
  for (const [record, id] of Arr.zip(clashing, yield* allocateIds(clashing.length))) {
    warn(`${record.id} is imported as ${id}, since its id is ${isUsableId(record.id) ? "taken" : "not one plain word"}`)
    ids.set(uidOf(record), id)
  }

  const idOf = (record: Incoming): string => known.get(record) ?? ids.get(uidOf(record)) ?? record.id
  const inFile = groupBy(records, ({ id }) => foldId(id))
  const earlier = tasksBySource(here)
  return {
    idOf,
    idOfUid: (uid: string) => ids.get(uid),
    resolve: (sourceId: string): string | undefined => {
      const [id, other] = unique((inFile.get(foldId(sourceId)) ?? []).map(idOf))
      return other === undefined ? (id ?? earlier(sourceId).at(-1)?.id) : undefined
    },
    /** By id, the identities of the tasks that are new here. */
    uids: new Map(fresh.map((record) => [idOf(record), uidOf(record)])),
  }
})
