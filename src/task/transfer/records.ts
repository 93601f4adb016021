import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { NonBlank } from "../../contract/mod.ts"
import { isoTime, LONGEST_DURATION_MS, StringOrNull, Strings, stripControls } from "../../platform/mod.ts"
import { type Patch, TaskEvent } from "../rules/event.ts"
import { isClosed, Task } from "../rules/task.ts"
import { SourceFormat } from "./report.ts"

const Text = Schema.String

/** An id that a command line can take as one plain word. */
export const isUsableId = (id: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u.test(id)

export const isTime = (text: string): boolean => !Number.isNaN(Date.parse(text)) && isoTime(Date.parse(text)) === text
const TimeOrNull = Schema.NullOr(Text.pipe(Schema.filter((text) => isTime(text) || "must be a UTC time")))

/** A task of another tracker, in Orlop's words. Its references are the source's ids. */
export const ForeignTask = Schema.Struct({
  ...Struct.pick(
    Task.fields,
    "id",
    "title",
    "body",
    "status",
    "priority",
    "type",
    "labels",
    "parent",
    "after",
    "links",
  ),
  /** Links to things outside the tracker. */
  references: Strings,
  assignee: StringOrNull,
  defer_until: TimeOrNull,
  criteria: Schema.Array(Schema.Struct({ text: Text, checked: Schema.Boolean })),
  notes: Schema.Array(Schema.Struct({ text: Text, actor: StringOrNull, at: TimeOrNull })),
  extra: Task.fields.extra,
  created_by: StringOrNull,
  created_at: TimeOrNull,
  updated_at: TimeOrNull,
  closed_at: TimeOrNull,
  close_reason: StringOrNull,
})
export type ForeignTask = typeof ForeignTask.Type

export const Uid = NonBlank.pipe(Schema.maxLength(500))
const LAST_MS = Date.parse("9999-12-31T23:59:59.999Z")
export const Clock = Schema.Int.pipe(Schema.between(-LAST_MS, LAST_MS))

export const ExportedEvent = Schema.Struct({
  ...TaskEvent.fields,
  uid: Schema.optional(Uid),
  clock: Schema.optional(Clock),
})

const ALL_TIMES = "must write every time as 2026-05-31T14:00:00.000Z"

/** What no state of a task may hold, wherever it came from. */
export const faultInStates = (states: ReadonlyArray<Patch>): string | undefined => {
  const times = states.flatMap((each) => [
    each.created_at,
    each.updated_at,
    each.closed_at,
    each.defer_until,
    each.claim?.expires_at,
  ])
  const commands = states.flatMap(({ criteria = [] }) => criteria.flatMap(({ verify }) => verify ?? []))
  if (!times.every((time) => typeof time !== "string" || isTime(time))) return ALL_TIMES
  if (states.some(({ lease_ms = 1 }) => lease_ms <= 0 || lease_ms > LONGEST_DURATION_MS))
    return "must have a lease_ms that --lease would take"
  // What a person is shown before trusting a command must be all that runs.
  if (commands.some((text) => stripControls(text) !== text))
    return "must have no control characters in a verify command"
  return undefined
}

const inconsistencyIn = ({
  events,
  ...task
}: Task & { readonly events: ReadonlyArray<typeof ExportedEvent.Type> }): string | undefined => {
  const fault = faultInStates([task, ...events.map(({ data }) => data.new)])
  const indexes = task.criteria.map(({ index }) => index)
  if (task.id.trim() === "" || task.title.trim() === "") return "must have an id and a title"
  if (!events.every(({ at }) => isTime(at))) return ALL_TIMES
  if (fault) return fault
  if (events[0]?.type !== "created" || events.some((event) => event.task !== task.id))
    return "must have its own events, beginning with created"
  if ((task.status === "in_progress") !== (task.claim !== null))
    return "must have a claim exactly when it is in_progress"
  if (task.status === "in_review" && task.review === null) return "is in_review, so it must have a review"
  if (isClosed(task) !== (task.closed_at !== null)) return "must have a closed_at exactly when it is done or cancelled"
  if (task.superseded_by !== null && task.status !== "cancelled") return "must be cancelled to have a superseded_by"
  const uids = events.flatMap(({ uid }) => uid ?? [])
  if (new Set(uids).size < uids.length) return "must have events with different uids"
  if (new Set(indexes).size < indexes.length || indexes.some((index) => index >= task.next_criterion)) {
    return "must have criteria with different indexes, all below next_criterion"
  }
  return undefined
}

/** A line of Orlop's own export: a task as it stands, and how it got there. Releases before 0.3 wrote no uids. */
export const History = Schema.Struct({
  ...Task.fields,
  uid: Schema.optional(Uid),
  /** The tasks that it names. */
  references: Schema.optional(Schema.Array(Schema.Struct({ id: Text, uid: Text }))),
  events: Schema.Array(ExportedEvent),
}).pipe(Schema.filter(inconsistencyIn))
export type History = typeof History.Type

export const Capabilities = Schema.Struct({ name: Text, capabilities: Strings })

export const Memory = Schema.Struct({ key: NonBlank, value: NonBlank })
export type Memory = typeof Memory.Type

/** What a file or folder holds, whatever its format. */
export const Shipment = Schema.Struct({
  format: SourceFormat,
  foreign: Schema.Array(ForeignTask),
  histories: Schema.Array(History),
  actors: Schema.Array(Capabilities),
  memories: Schema.optionalWith(Schema.Array(Memory), { default: () => [] }),
  /** The tasks that the source says it has deleted. */
  deleted: Schema.optionalWith(Schema.Array(ForeignTask.pick("id", "created_at")), { default: () => [] }),
  skipped: Schema.Int,
  /** What the source holds that is not imported, and why. */
  left_behind: Schema.optionalWith(Strings, { default: () => [] }),
  /** The files that should have been imported and could not be read. */
  unreadable: Schema.optionalWith(Strings, { default: () => [] }),
  warnings: Strings,
})
export type Shipment = typeof Shipment.Type

export const shipmentOf = (format: Shipment["format"], contents: Partial<Shipment>): Shipment => ({
  format,
  foreign: [],
  histories: [],
  actors: [],
  memories: [],
  deleted: [],
  skipped: 0,
  left_behind: [],
  unreadable: [],
  warnings: [],
  ...contents,
})

export const TASK_LINE = "orlop_task"
export const ACTOR_LINE = "orlop_actor"
