import * as Schema from "effect/Schema"
import { isoTime, LONGEST_DURATION_MS } from "../../contract/mod.ts"
import { TaskEvent } from "../event.ts"
import { isClosed, Link, Status, Task } from "../task.ts"

const Text = Schema.String
const Texts = Schema.Array(Text)
const TextOrNull = Schema.NullOr(Text)

const isTime = (text: string): boolean => !Number.isNaN(Date.parse(text)) && isoTime(Date.parse(text)) === text
const TimeOrNull = Schema.NullOr(Text.pipe(Schema.filter((text) => isTime(text) || "must be a UTC time")))

/** A task of another tracker, in Orlop's words. Its references are the source's ids. */
export const ForeignTask = Schema.Struct({
  id: Text,
  title: Text,
  body: Text,
  status: Status.pipe(Schema.pickLiteral("open", "in_progress", "done", "cancelled")),
  priority: Task.fields.priority,
  type: Text,
  labels: Texts,
  parent: TextOrNull,
  after: Texts,
  links: Schema.Array(Link),
  /** Links to things outside the tracker. */
  references: Texts,
  assignee: TextOrNull,
  defer_until: TimeOrNull,
  criteria: Schema.Array(Schema.Struct({ text: Text, checked: Schema.Boolean })),
  notes: Schema.Array(Schema.Struct({ text: Text, actor: TextOrNull, at: TimeOrNull })),
  extra: Task.fields.extra,
  created_by: TextOrNull,
  created_at: TimeOrNull,
  updated_at: TimeOrNull,
  closed_at: TimeOrNull,
  close_reason: TextOrNull,
})
export type ForeignTask = typeof ForeignTask.Type

const inconsistencyIn = ({
  events,
  ...task
}: Task & { readonly events: ReadonlyArray<TaskEvent> }): string | undefined => {
  const times = [
    task.created_at,
    task.updated_at,
    task.closed_at,
    task.defer_until,
    task.claim?.expires_at,
    ...events.map(({ at }) => at),
  ]
  const indexes = task.criteria.map(({ index }) => index)
  if (task.id.trim() === "" || task.title.trim() === "") return "must have an id and a title"
  if (!times.every((time) => typeof time !== "string" || isTime(time)))
    return "must write every time as 2026-05-31T14:00:00.000Z"
  if (events[0]?.type !== "created" || events.some((event) => event.task !== task.id))
    return "must have its own events, beginning with created"
  if ((task.status === "in_progress") !== (task.claim !== null))
    return "must have a claim exactly when it is in_progress"
  if (task.status === "in_review" && task.review === null) return "is in_review, so it must have a review"
  if (isClosed(task) !== (task.closed_at !== null)) return "must have a closed_at exactly when it is done or cancelled"
  if (task.superseded_by !== null && task.status !== "cancelled") return "must be cancelled to have a superseded_by"
  if (task.lease_ms <= 0 || task.lease_ms > LONGEST_DURATION_MS) return "must have a lease_ms that --lease would take"
  if (new Set(indexes).size < indexes.length || indexes.some((index) => index >= task.next_criterion)) {
    return "must have criteria with different indexes, all below next_criterion"
  }
  return undefined
}

/** A line of Orlop's own export: a task as it stands, and how it got there. */
export const History = Schema.Struct({ ...Task.fields, events: Schema.Array(TaskEvent) }).pipe(
  Schema.filter(inconsistencyIn),
)
export type History = typeof History.Type

export const Capabilities = Schema.Struct({ name: Text, capabilities: Texts })

/** What a file or folder holds, whatever its format. */
export const Shipment = Schema.Struct({
  format: Schema.Literal("beads", "backlog", "orlop"),
  foreign: Schema.Array(ForeignTask),
  histories: Schema.Array(History),
  actors: Schema.Array(Capabilities),
  skipped: Schema.Int,
  warnings: Texts,
})
export type Shipment = typeof Shipment.Type

export const TASK_LINE = "orlop_task"
export const ACTOR_LINE = "orlop_actor"
