import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { isoTime, keysOf, StringOrNull, Strings, same } from "../../platform/mod.ts"
import { blankTask, Task } from "./task.ts"

export type Patch = Partial<Task>
const Patch: Schema.Schema<Patch> = Schema.suspend(() => Schema.partialWith(Task, { exact: true })).annotations({
  identifier: "Patch",
})

const EventType = Schema.Literal(
  "created",
  "edited",
  "transitioned",
  "lease_renewed",
  "claim_taken",
  "noted",
  "checked",
  "unchecked",
  "criteria_changed",
  "verified",
  "attached",
  "detached",
  "diverged",
  "resolved",
  "merged",
)

const EventData = Schema.Struct({
  old: Patch,
  new: Patch,
  /** A note's text. */
  text: Schema.optional(Schema.String),
  /** The issue comment that a note came from. */
  comment: Schema.optional(Schema.String),
  /** Whose claim the task was under, if not the actor's. */
  holder: Schema.optional(Schema.String),
  /** The refusals that force set aside. */
  overridden: Schema.optional(Strings),
  /** Of a claim in a shared project: the clone that made it. */
  machine: Schema.optional(Schema.String),
  /** Of a claim in a shared project: it did not wait for the remote, so it gives way to any that it had not seen. */
  offline: Schema.optional(Schema.Literal(true)),
  /** It came in an import, so its actor and source are only the file's word. */
  imported: Schema.optional(Schema.Literal(true)),
})

/** One change in a task's log. */
export const TaskEvent = Schema.Struct({
  seq: Schema.Int,
  at: Schema.String,
  actor: Schema.String,
  task: Schema.String,
  type: EventType,
  data: EventData,
  reason: StringOrNull,
  forced: Schema.Boolean,
  source: Schema.String,
  session: StringOrNull,
})
export type TaskEvent = typeof TaskEvent.Type

/** An event before the store has numbered it. */
export type NewEvent = Omit<TaskEvent, "seq">

/** What a rule decided should happen to a task. */
export interface Change extends Pick<TaskEvent["data"], "text" | "comment" | "overridden" | "machine" | "offline"> {
  readonly type: TaskEvent["type"]
  readonly set: Patch
  readonly reason?: string
}

/** Who makes a change, when, and through what. */
export interface Stamp {
  readonly actor: string
  readonly now: number
  readonly source: string
  readonly session: string | null
}

/** It gives the task a holder, where a renewal only keeps one. */
export const isTaking = ({ type, data }: Pick<NewEvent, "type" | "data">): boolean =>
  (type === "transitioned" || type === "claim_taken") && Boolean(data.new.claim)

/** The only way in which a task ever changes. */
export const applyEvent = (task: Task | undefined, event: NewEvent): Task => {
  const before = task ?? blankTask(event.task, event.at)
  // Each store makes `merged` events of its own, and copies that agree should have one version.
  const version = before.version + (event.type === "merged" ? 0 : 1)
  return { ...before, updated_at: event.at, ...event.data.new, id: event.task, version }
}

/** Rebuilds tasks from their events, in order. */
export const replay = (events: Iterable<NewEvent>, from: ReadonlyMap<string, Task> = new Map()): Map<string, Task> => {
  const tasks = new Map(from)
  for (const event of events) tasks.set(event.task, applyEvent(tasks.get(event.task), event))
  return tasks
}

/** The fields of a patch that would alter the task. */
export const differences = (task: Task, patch: Patch): Patch =>
  Struct.pick(patch, ...keysOf(patch).filter((field) => patch[field] !== undefined && !same(task[field], patch[field])))

/** Any write by the holder renews the lease. */
const renewal = ({ claim, lease_ms }: Task, { actor, now }: Stamp): Patch =>
  claim?.actor === actor ? { claim: { actor, expires_at: isoTime(now + lease_ms) } } : {}

/** Turns changes into events. One that would alter nothing yields none. */
export const eventsFor = (task: Task, changes: ReadonlyArray<Change>, stamp: Stamp): ReadonlyArray<NewEvent> => {
  const events: Array<NewEvent> = []
  let current = task
  for (const { type, set, reason, ...remarks } of changes) {
    if (type !== "noted" && keysOf(differences(current, set)).length === 0) continue
    const altered = differences(current, { ...renewal(current, stamp), ...set })
    const holder = current.claim?.actor
    const event: NewEvent = {
      at: isoTime(stamp.now),
      actor: stamp.actor,
      task: task.id,
      type,
      data: {
        old: type === "created" ? {} : Struct.pick(current, ...keysOf(altered)),
        new: altered,
        ...remarks,
        ...(holder === undefined || holder === stamp.actor ? {} : { holder }),
      },
      reason: reason ?? null,
      forced: remarks.overridden !== undefined,
      source: stamp.source,
      session: stamp.session,
    }
    events.push(event)
    current = applyEvent(current, event)
  }
  return events
}
