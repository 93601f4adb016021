import * as Struct from "effect/Struct"
import { isoTime, keysOf, same, unique } from "../../platform/mod.ts"
import { isSameText } from "../merge/criteria.ts"
import { derivedUid } from "../merge/history.ts"
import { settle } from "../merge/settle.ts"
import {
  applyEvent,
  type Change,
  differences,
  eventsFor,
  type NewEvent,
  type Patch,
  type Stamp,
} from "../rules/event.ts"
import { blankTask, INDEFINITELY, isClosed, type Link, type Task } from "../rules/task.ts"
import type { Arrival, Destination } from "./matching.ts"
import type { ForeignTask } from "./records.ts"

const isImported = ({ source }: NewEvent) => source === "import"

/** One event, dated and signed as the source had it. An import is no work, so it renews no lease. */
export const importedEvent = (
  task: Task,
  change: Change,
  stamp: Stamp,
  at: string,
  actor: string | null,
): ReadonlyArray<NewEvent> =>
  eventsFor(task, [change], { ...stamp, now: Date.parse(at), actor: "", session: null }).map(
    ({ data: { holder, ...data }, ...event }) => ({
      ...event,
      actor: actor ?? stamp.actor,
      data: { ...data, new: { ...data.new, updated_at: change.set.updated_at ?? task.updated_at } },
    }),
  )

/** Whether, in the source, a dependency that leads to no other task here keeps a task from being ready. */
type IsUnmet = (sourceId: string) => boolean

const contentOf = (record: ForeignTask, { id, resolve, warn }: Destination, isUnmet: IsUnmet): Patch => {
  const kept = (relation: string, target: string): ReadonlyArray<string> => {
    const found = resolve(target)
    if (found !== undefined && found !== id) return [found]
    warn(`dropped ${relation} ${target}, which is ${found === undefined ? "not imported" : "itself"}`)
    return []
  }
  const links = [
    ...record.links.flatMap(({ target, type }) =>
      kept("its link to", target).map((found) => ({ target: found, type })),
    ),
    ...record.references.map((target): Link => ({ target, type: "related" })),
  ]
  const isStuck = (target: string) => (resolve(target) ?? id) === id && isUnmet(target)
  const isHeld = record.status === "open" && record.after.some(isStuck)
  if (isHeld) warn(`deferred, since it waits for ever on ${record.after.filter(isStuck).join(", ")} in its source`)
  return {
    ...Struct.pick(record, "title", "body", "priority", "type", "labels", "assignee", "extra"),
    defer_until: isHeld ? INDEFINITELY : record.defer_until,
    parent: record.parent === null ? null : (kept("its parent", record.parent)[0] ?? null),
    after: unique(record.after.flatMap((target) => kept("its dependency on", target))),
    links: [...new Map(links.map((link) => [`${link.type} ${link.target}`, link])).values()],
    criteria: record.criteria.map((criterion, index) => ({ index, ...criterion, verify: null })),
  }
}

/** Work in progress arrives as a stale claim, which anyone may take over. */
const transitionOf = (record: ForeignTask, task: Task, updated: string, { now }: Stamp): Change => {
  const actor = record.assignee ?? record.created_by ?? "unknown"
  const claim =
    record.status === "in_progress" ? { actor, expires_at: isoTime(Math.min(Date.parse(updated), now)) } : null
  return {
    type: "transitioned",
    reason: isClosed(record) ? (record.close_reason ?? undefined) : undefined,
    set: {
      status: record.status,
      claim,
      review: record.status === "in_review" ? { author: actor, reviewer: null } : null,
      superseded_by: null,
      started_at: task.started_at ?? claim?.expires_at ?? null,
      closed_at: isClosed(record) ? (record.closed_at ?? updated) : null,
    },
  }
}

/**
 * The events that bring a task in line with its record. What earlier imports wrote is the base of a three-way merge:
 * a field changes only if the source changed it and nobody here did.
 */
export const arrivalOfForeign = (
  record: ForeignTask,
  destination: Destination,
  stamp: Stamp,
  isUnmet: IsUnmet,
): Arrival => {
  const { id, known, history, warn } = destination
  const created = record.created_at ?? isoTime(stamp.now)
  const updated = record.updated_at ?? (known ? isoTime(stamp.now) : created)
  const imported = history.filter(isImported)
  const events: Array<NewEvent & { readonly uid: string }> = []
  let task = known ?? blankTask(id, created)
  const write = (change: Change, at: string, actor: string | null = null, identity?: unknown) => {
    const updated_at = known && known.updated_at > updated ? known.updated_at : updated
    if (change.type !== "noted" && keysOf(differences(task, change.set)).length === 0) return
    for (const event of importedEvent(task, { ...change, set: { ...change.set, updated_at } }, stamp, at, actor)) {
      // Another store that imports the same record makes the same event, and a merge then keeps one.
      const uid = derivedUid(identity ?? [change.type, at, record, [...history, ...events].map((each) => each.uid)])
      events.push({ ...event, uid })
      task = applyEvent(task, event)
    }
  }

  const content = contentOf(record, destination, isUnmet)
  const next_criterion = Math.max(task.next_criterion, record.criteria.length)
  const base = imported.length > 0 ? settle(id, imported).task : task
  const isOutdated =
    record.updated_at !== null &&
    imported.some(
      ({ type, at, data }) => type !== "noted" && ((type === "created" && data.new.updated_at) || at) > updated,
    )
  const isUntouched = (field: keyof Task, wanted: unknown) => {
    if (same(task[field], base[field])) return true
    if (!same(task[field], wanted)) warn(`kept the local ${field}, which the source also changed`)
    return false
  }

  if (!known)
    write({ type: "created", set: { ...content, next_criterion, source_id: record.id } }, created, record.created_by)
  else if (!isOutdated) {
    const set = Struct.pick(
      content,
      ...keysOf(differences(base, content)).filter((field) => isUntouched(field, content[field])),
    )
    write({ type: "edited", set: set.criteria ? { ...set, next_criterion } : set }, updated)
  }
  for (const [place, { text, actor, at }] of record.notes.entries()) {
    const isKnown = history.some(
      (event) => isSameText(event.data.text, text) && (actor === null || at === null || event.at === at),
    )
    const repeats = record.notes.slice(0, place).filter((each) => each.text === text).length
    if (!isKnown) write({ type: "noted", set: {}, text }, at ?? updated, actor, [text, actor && at, repeats])
  }
  if (
    !isOutdated &&
    record.status !== base.status &&
    isUntouched("status", record.status) &&
    isUntouched("claim", null)
  ) {
    const transition = transitionOf(record, task, updated, stamp)
    write(transition, transition.set.closed_at ?? updated)
  }
  return { id, known, events }
}

/** Cancels a task that its source has deleted, unless someone here has moved it on. */
export const arrivalOfRemoval = (known: Task, { id, history, warn }: Destination, stamp: Stamp): Arrival => {
  const base = settle(id, history.filter(isImported)).task
  if (isClosed(base) || isClosed(known)) return { id, known, events: [] }
  if (known.status !== base.status || !same(known.claim, base.claim)) {
    warn("kept the local status, though the source has deleted it")
    return { id, known, events: [] }
  }
  warn("cancelled, since the source has deleted it")
  const at = isoTime(stamp.now)
  const set = { status: "cancelled", claim: null, review: null, closed_at: at, updated_at: at } as const
  const events = importedEvent(known, { type: "transitioned", reason: "deleted in its source", set }, stamp, at, null)
  return { id, known, events }
}
