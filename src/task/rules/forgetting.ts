// What of a task is words, and what a forgotten one is known by. Pure rules.

import * as Struct from "effect/Struct"
import { sha256, unique } from "../../platform/mod.ts"
import { FORGOTTEN } from "../../project/mod.ts"
import type { Change, NewEvent, Patch, TaskEvent } from "./event.ts"
import { foldId, type Task, uidOfOrigin } from "./task.ts"

/** All that stays of a task that is kept. A field that is not listed here is taken to be words. */
const STATE = [
  ...(["status", "priority", "parent", "after", "assignee", "needs", "defer_until", "claim", "lease_ms"] as const),
  ...(["superseded_by", "links", "source_id", "next_criterion"] as const),
  ...(["created_at", "updated_at", "started_at", "closed_at"] as const),
] satisfies ReadonlyArray<keyof Task>

const stateIn = (patch: Patch): Patch => ({
  ...Struct.pick(patch, ...STATE),
  ...(patch.title !== undefined && { title: FORGOTTEN }),
  ...(patch.review !== undefined && { review: patch.review && Struct.pick(patch.review, "author", "reviewer") }),
})

export const withoutWords = <Event extends NewEvent>(event: Event): Event => ({
  ...event,
  reason: event.reason && FORGOTTEN,
  data: {
    old: stateIn(event.data.old),
    new: stateIn(event.data.new),
    ...Struct.pick(event.data, "holder", "imported", "machine", "offline"),
    ...(event.data.text !== undefined && { text: FORGOTTEN }),
    ...(event.data.overridden && { overridden: [FORGOTTEN] }),
  },
})

export const wordsOfPatch = ({ title, body, labels = [], criteria = [], evidence = [], branch }: Patch) =>
  [
    ...[title, body, branch, ...labels],
    ...criteria.flatMap(({ text, verify }) => [text, verify]),
    ...evidence.map(({ output }) => output),
  ].flatMap((text) => text || [])

/** All that a task has ever said. */
export const wordsIn = (events: ReadonlyArray<TaskEvent>): ReadonlyArray<string> =>
  unique(events.flatMap(({ data, reason }) => [...wordsOfPatch(data.new), data.text || [], reason || []].flat()))

/** What takes another task's references to a forgotten one away. */
export const unlinking = ({ after, parent, superseded_by, links }: Task, id: string): Change => ({
  type: "detached",
  reason: `${id} was forgotten`,
  set: {
    after: after.filter((each) => each !== id),
    parent: parent === id ? null : parent,
    superseded_by: superseded_by === id ? null : superseded_by,
    links: links.filter(({ target }) => target !== id),
  },
})

/** Whichever of these a file or an issue gives. */
export interface Names {
  readonly uid?: string | null
  readonly id?: string | null
  readonly created_at?: string | null
  readonly title?: string
  readonly binding?: string | null
}

export const markOf = (name: string): string => sha256(name, 32)

/** Hashes, since a title is among them: a file that gives no time has nothing else to tell its task by. */
export const marksOf = ({ uid, id, created_at, title, binding }: Names): ReadonlyArray<string> =>
  [
    uid,
    id && created_at && uidOfOrigin(created_at, id),
    id && title && `${foldId(id)}\n${title}`,
    binding?.toLowerCase(),
  ].flatMap((name) => (name ? markOf(name) : []))
