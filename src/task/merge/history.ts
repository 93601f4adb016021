// A task's history is a set of events. Uniting two copies is the whole of a merge, and `settle` reads the result.

import * as Order from "effect/Order"
import { sha256 } from "../../platform/mod.ts"
import type { NewEvent } from "../rules/event.ts"

export interface SharedEvent extends NewEvent {
  readonly uid: string
  /** Its time in milliseconds, or later where that puts it after every event that its maker had seen. */
  readonly clock: number
}

/** Oldest first. */
export type SharedHistory<Event extends SharedEvent = SharedEvent> = ReadonlyArray<Event>

/** The same in every store that works it out from the same facts. */
export const derivedUid = (...facts: ReadonlyArray<unknown>): string => sha256(JSON.stringify(facts), 24)

/** Releases before 0.3 gave events no uid and drop those that they import, so an event also answers to this one. */
const olderUids = (events: ReadonlyArray<NewEvent>): ReadonlyArray<() => string> => {
  const counts = new Map<string, number>()
  return events.map(({ type, at, actor }) => {
    // Another tracker's note is signed by whoever imported it, and any text may have been redacted on the way.
    const facts = JSON.stringify([type, at, type === "noted" || actor])
    const count = counts.get(facts) ?? 0
    counts.set(facts, count + 1)
    return () => derivedUid(facts, count)
  })
}

// Two stores may each have imported a task from another tracker. The later reading of it comes second.
const inOrder = Order.combineAll<SharedEvent>([
  Order.mapInput(Order.number, ({ clock }) => clock),
  Order.mapInput(Order.string, ({ data }) => data.new.updated_at ?? ""),
  Order.mapInput(Order.string, ({ uid }) => uid),
])

/** The clock of an event that is made at a time, by one who has seen a history. */
export const clockAfter = (history: SharedHistory, at: string): number =>
  Math.max(Date.parse(at), (history.at(-1)?.clock ?? Number.NEGATIVE_INFINITY) + 1)

interface Logged extends NewEvent {
  readonly uid?: string | null
  readonly clock?: number | null
}

/** A task's history, from its events in the order of one store's log. A `merged` event is that store's alone. */
export const historyOf = <Event extends Logged>(log: ReadonlyArray<Event>): SharedHistory<Event & SharedEvent> => {
  const events = log.filter(({ type }) => type !== "merged")
  const older = olderUids(events)
  let latest = Number.NEGATIVE_INFINITY
  return events
    .map((event, at) => {
      const clock = event.clock ?? Math.max(Date.parse(event.at), latest + 1)
      latest = Math.max(latest, clock)
      return { ...event, uid: event.uid ?? older[at]?.() ?? "", clock }
    })
    .sort(inOrder)
}

/** The events of another copy that this one lacks. */
export const newsIn = <Event extends SharedEvent>(
  theirs: SharedHistory<Event>,
  ours: SharedHistory,
): SharedHistory<Event> => {
  const known = new Set(ours.map(({ uid }) => uid))
  if (theirs.every(({ uid }) => known.has(uid))) return []
  const [knownBefore, older] = [new Set(olderUids(ours).map((uid) => uid())), olderUids(theirs)]
  const shared = new Set(theirs.map(({ uid }) => uid))
  return theirs.filter(({ uid }, at) => {
    const before = ours.length === 0 ? "" : (older[at]?.() ?? "")
    return !known.has(uid) && !knownBefore.has(uid) && !(known.has(before) && !shared.has(before))
  })
}

/** Commutative, associative and idempotent, so copies agree once each has met the others, in whatever order. */
export const unite = <Event extends SharedEvent>(
  ours: SharedHistory<Event>,
  theirs: SharedHistory<Event>,
): SharedHistory<Event> => [...ours, ...newsIn(theirs, ours)].sort(inOrder)
