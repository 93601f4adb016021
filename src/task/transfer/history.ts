// Brings the copies of a task that other stores exported together with the one here.
import * as Struct from "effect/Struct"
import { isoTime, keysOf, same } from "../../platform/mod.ts"
import {
  clockAfter,
  derivedUid,
  historyOf,
  newsIn,
  type SharedEvent,
  type SharedHistory,
  unite,
} from "../merge/history.ts"
import { settle } from "../merge/settle.ts"
import { applyEvent, type Change, differences, type NewEvent, type Patch, type Stamp } from "../rules/event.ts"
import type { Task } from "../rules/task.ts"
import { importedEvent } from "./foreign.ts"
import type { Arrival, Destination } from "./matching.ts"
import type { History } from "./records.ts"
import { absentTask, absentUid, type Rename, renamed, withoutAbsent } from "./references.ts"

/** A change that any store would make on seeing this history. It is one event, however many of them make it. */
export const sharedChange = (task: Task, history: SharedHistory, change: Change, stamp: Stamp, cause: unknown) =>
  importedEvent(task, change, stamp, task.updated_at, null).map((event) => ({
    ...event,
    source: "merge",
    uid: derivedUid(cause, ...history.map(({ uid }) => uid)),
    clock: clockAfter(history, event.at),
  }))

/** A line's events, and one more for whatever was then edited in the file. */
const toldBy = ({ events, uid, references, version, ...state }: History, stamp: Stamp): SharedHistory => {
  const history = historyOf(events)
  const task = withoutAbsent(settle(state.id, history).task)
  const set = differences(task, state)
  if (keysOf(set).length === 0) return history
  const change = { type: "edited", set, reason: "the file's copy differs from its events" } as const
  const edited = [...history, ...sharedChange(task, history, change, stamp, set)]
  return same({ ...withoutAbsent(settle(state.id, edited).task), version: task.version }, task) ? history : edited
}

/** What another store holds of a task: all its events, or those that are new. */
export interface Copy extends Pick<History, "references" | "criteria"> {
  readonly events: SharedHistory
}

export const copyIn = (line: History, stamp: Stamp): Copy => ({ ...line, events: toldBy(line, stamp) })

/** Releases before 0.3 dropped the commands of the events that they imported. A copy that kept them gives them back. */
const commandsRestored = (task: Task, merged: SharedHistory, copies: ReadonlyArray<Copy>): Patch => {
  const held = new Set(merged.flatMap(({ data }) => data.new.criteria?.map(({ verify }) => verify) ?? []))
  const dropped = copies.flatMap(({ criteria }) => criteria).filter(({ verify }) => verify && !held.has(verify))
  return {
    criteria: task.criteria.map((each) => {
      const verify = each.verify === null && dropped.find(({ text }) => text === each.text)?.verify
      return verify ? { ...each, verify, checked: false } : each
    }),
  }
}

/** Makes the log, which is replayed in the order that events came here, lead to the merged task. */
const reconciling = (logged: Task, merged: Task, stamp: Stamp): ReadonlyArray<NewEvent> => {
  const set = differences(logged, Struct.omit(merged, "version"))
  return importedEvent(logged, { type: "merged", set }, stamp, isoTime(stamp.now), null)
}

const shown = (value: unknown): string => String(value ?? "none")

/** The one merge of a task, for an import, `cloud` and `sync` alike. */
export const arrivalOfCopies = (
  copies: ReadonlyArray<Copy>,
  { id, known, history, resolve, idOfUid, warn }: Destination,
  isHere: (id: string) => boolean,
  stamp: Stamp,
): Arrival & { readonly history: SharedHistory } => {
  const byUid = (uid: string) => idOfUid(uid) ?? absentTask(uid)
  const found = (reference: string) => {
    const uid = absentUid(reference)
    return uid === undefined ? reference : byUid(uid)
  }
  const localise = (copy: Copy): SharedHistory => {
    const references = copy.references && new Map(copy.references.map((each) => [each.id, each.uid]))
    const rename: Rename = (reference, kind) => {
      const uid = references?.get(reference) ?? absentUid(reference)
      if (uid !== undefined) return byUid(uid)
      return (
        (references && kind === "link" ? reference : resolve(reference)) ??
        (kind === "link" ? reference : absentTask(reference))
      )
    }
    return copy.events.map((event) => renamed(event, id, rename))
  }

  const ours = history.map((event) => renamed(event, id, found))
  const united = copies.map(localise).reduce<SharedHistory>(unite, ours)
  const first = settle(id, united)
  const restoring = {
    type: "criteria_changed",
    set: commandsRestored(first.task, united, copies),
    reason: "an earlier import had dropped the commands",
  } as const
  const restored = sharedChange(first.task, united, restoring, stamp, restoring.set)
  const merged = [...united, ...restored]
  const { task: whole, conflicts } = restored.length > 0 ? settle(id, merged) : first
  const task = withoutAbsent(whole, isHere)

  const news = newsIn(merged, ours).map((event): SharedEvent => ({ ...event, data: { ...event.data, imported: true } }))
  const logged = news.reduce<Task | undefined>(applyEvent, known)
  const events = [...news, ...(logged ? reconciling(logged, task, stamp) : [])]
  if (events.length === 0) return { id, known, events, history: merged }

  const absent = [whole.parent, ...whole.after].filter((each) => each !== null && !isHere(each))
  for (const reference of absent) {
    const uid = absentUid(reference ?? "") ?? reference
    const name = copies.flatMap(({ references = [] }) => references).find((each) => each.uid === uid)
    warn(
      `left out its ${reference === whole.parent ? "parent" : "dependency on"} ${name?.id ?? uid}, which is not imported`,
    )
  }
  const unproven = task.criteria.filter(
    ({ text, verify, checked }) =>
      verify !== null &&
      !checked &&
      copies.some(({ criteria }) =>
        criteria.some((each) => each.text === text && each.checked && each.verify === null),
      ),
  )
  for (const { index } of unproven)
    warn(`criterion ${index} was ticked by hand, and stays unticked until its command passes`)

  const reported = conflicts.length === 0 ? [] : settle(id, ours).conflicts
  return {
    id,
    known,
    events,
    history: merged,
    conflicts: (known ? conflicts : [])
      .filter((each) => !reported.some(({ field, lost }) => field === each.field && same(lost, each.lost)))
      .map(({ field, kept, lost }) => ({ task: id, field, kept: shown(kept), lost: shown(lost) })),
  }
}
