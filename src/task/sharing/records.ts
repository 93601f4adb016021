// Tasks as they travel between clones: an event at a time, so that a change costs no more bytes than it has.
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import type { SharedEvent } from "../merge/history.ts"
import type { NewEvent, Patch } from "../rules/event.ts"
import { Tombstone } from "../storage/forgetting.ts"
import { Clock, ExportedEvent, faultInStates, isTime, isUsableId, Uid } from "../transfer/records.ts"

/** Lists are merged item by item, at a cost that grows with the square of their length. */
const MOST_ITEMS = 5000

/** These go in an index, whose entries PostgreSQL limits. */
const LONGEST_NAME = 600

const Named = Schema.Struct({
  id: Schema.String.pipe(Schema.filter((id) => isUsableId(id) || "must be one plain word")),
  uid: Uid,
})

const faultIn = ({ type, at, actor, data }: Pick<NewEvent, "type" | "at" | "actor" | "data">): string | undefined => {
  const { title, branch, criteria = [], labels = [], needs = [], assignee, key, plan, binding, source_id } = data.new
  const names = [actor, branch, assignee, key, plan?.name, binding, source_id, ...labels, ...needs]
  const lists = [data.old, data.new].flatMap((patch) => Object.values(patch).filter(Array.isArray))
  if (type === "merged") return "must not be a merged event, which is one store's alone"
  if (!isTime(at)) return "must write every time as 2026-05-31T14:00:00.000Z"
  if (title === undefined ? type === "created" : title.trim() === "") return "must give the task a title"
  if (branch?.startsWith("-")) return "must not name a branch that git would read as an option"
  if (names.some((name) => (name?.length ?? 0) > LONGEST_NAME))
    return `must have no name of over ${LONGEST_NAME} characters`
  if (lists.some(({ length }) => length > MOST_ITEMS)) return `must have no list of more than ${MOST_ITEMS} items`
  if (new Set(criteria.map(({ index }) => index)).size < criteria.length)
    return "must have criteria with different indexes"
  return faultInStates([data.new])
}

export const EventRecord = Schema.Struct({
  kind: Schema.Literal("event"),
  /** Its id is the one that the sender shows. */
  task: Named,
  /** The other tasks that the event names. */
  references: Schema.Array(Named),
  event: Schema.Struct({
    ...Struct.omit(ExportedEvent.fields, "seq", "task", "session"),
    uid: Uid,
    clock: Clock,
  }).pipe(Schema.filter(faultIn)),
})
export type EventRecord = typeof EventRecord.Type

export const ForgottenTaskRecord = Schema.Struct({ kind: Schema.Literal("forgotten_task"), ...Tombstone.fields }).pipe(
  Schema.filter(
    ({ mark, task, at }) => (/^[0-9a-f]{32}$/.test(mark) && isUsableId(task) && isTime(at)) || "is damaged",
  ),
)
export type ForgottenTaskRecord = typeof ForgottenTaskRecord.Type

const withoutWorkspace = (patch: Patch): Patch => Struct.omit(patch, "workspace")

/** A workspace is a folder on one machine, in which commands are run. It neither leaves nor arrives. */
export const portableData = ({ imported: _, ...data }: NewEvent["data"]): NewEvent["data"] => ({
  ...data,
  old: withoutWorkspace(data.old),
  new: withoutWorkspace(data.new),
})

export const eventIn = ({ task, event }: EventRecord): SharedEvent => ({
  ...event,
  task: task.id,
  session: null,
  data: portableData(event.data),
})
