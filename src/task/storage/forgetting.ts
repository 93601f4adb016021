// Erasing a task: the one change that its log does not keep.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { isoTime, unique } from "../../platform/mod.ts"
import { FORGOTTEN } from "../../project/mod.ts"
import { Flag, findAll, findColumn, hasRows, insertAll, replacing, Text } from "../../store/mod.ts"
import { replay, type TaskEvent } from "../rules/event.ts"
import { marksOf, type Names, unlinking, withoutWords, wordsIn, wordsOfPatch } from "../rules/forgetting.ts"
import type { Task } from "../rules/task.ts"
import { amend, lastSeq, loadEvents, saveRevisions } from "./journal.ts"
import { allTasks, loadTasks } from "./tasks.ts"
import { type Query, query, TaskTransaction } from "./transaction.ts"

export interface Copy {
  readonly uid: string
  readonly task: Task
  readonly events: ReadonlyArray<TaskEvent>
}

/** The task with this identity. Earlier releases could import it beside itself, under an identity that begins so. */
export const copiesOf = (uid: string): Query<ReadonlyArray<Copy>> =>
  query(function* ({ sql, project }) {
    const rows = yield* findAll({ id: Text, uid: Text })`select id, uid from tasks
      where project_id = ${project.id} and substr(uid || '/', 1, ${sql.literal(String([...uid].length + 1))}) = ${`${uid}/`}`
    const copies: Array<Copy> = []
    for (const row of rows)
      for (const task of yield* loadTasks([row.id]))
        copies.push({ uid: row.uid, task, events: yield* loadEvents({ tasks: [task.id] }) })
    return copies
  })

/** What only these copies say. A criterion or a command that other tasks have too is not theirs to take. */
export const ownWordsOf = (copies: ReadonlyArray<Copy>): Query<ReadonlyArray<string>> =>
  Effect.map(allTasks, (tasks) => {
    const others = tasks.filter(({ id }) => !copies.some(({ task }) => task.id === id))
    const shared = new Set(others.flatMap(wordsOfPatch))
    return wordsIn(copies.flatMap(({ events }) => events)).filter((text) => !shared.has(text))
  })

/** That a task was forgotten, under the hash of one of its names. */
export const Tombstone = Schema.Struct({
  ...{ mark: Text, task: Text, at: Text, actor: Text, reason: Text },
  text_only: Schema.Boolean,
})
export type Tombstone = typeof Tombstone.Type

export const loadTombstones: Query<ReadonlyArray<Tombstone>> = query(
  ({ project }) =>
    findAll({ ...Tombstone.fields, text_only: Flag })`select * from forgotten_tasks
      where project_id = ${project.id} order by at, mark`,
)

export const saveTombstones = Effect.fnUntraced(function* (tombstones: ReadonlyArray<Tombstone>) {
  const [{ project }, seq] = [yield* TaskTransaction, yield* lastSeq]
  const rows = tombstones.map(({ mark, task, at, actor, reason, text_only }) => {
    return { project_id: project.id, mark, task, seq, at, actor, reason, text_only: Number(text_only) }
  })
  yield* insertAll(
    "forgotten_tasks",
    rows,
    replacing("project_id, mark", ["seq", "at", "actor", "reason", "text_only"]),
  )
})

/** Why a task is erased, and by whom and when, if that was in another clone. */
type Erasing = Pick<Tombstone, "reason"> & Partial<Pick<Tombstone, "at" | "actor">>

const markForgotten = Effect.fnUntraced(function* ({ uid, task, events }: Copy, why: Erasing, text_only: boolean) {
  const { by } = yield* TaskTransaction
  const { id, source_id, created_at } = task
  const marks = unique([
    ...marksOf({ uid, id, created_at }),
    ...marksOf({ id: source_id, created_at }),
    ...events.flatMap(({ data: { new: told } }) =>
      marksOf({ id: source_id, title: told.title === FORGOTTEN ? undefined : told.title, binding: told.binding }),
    ),
  ])
  // Other clones carry out only an erasure that is later than the last, whatever this machine's clock says.
  const earlier = (yield* loadTombstones).filter(({ mark }) => marks.includes(mark))
  const now = isoTime(Math.max(by.now, ...earlier.map(({ at }) => Date.parse(at) + 1)))
  const { reason, at = now, actor = by.actor } = why
  yield* saveTombstones(marks.map((mark) => ({ mark, task: id, at, actor, reason, text_only })))
})

/** Keeps the task, with its state, its place in the graph and the shape of its history. */
export const eraseWords = (copy: Copy, why: Erasing): Query<void> =>
  query(function* ({ sql, project }) {
    yield* markForgotten(copy, why, true)
    const events = copy.events.map(withoutWords)
    for (const event of events)
      yield* sql`update task_events set reason = ${event.reason}, data = ${JSON.stringify(event.data)}
        where project_id = ${project.id} and seq = ${event.seq}`
    yield* saveRevisions(Array.from(replay(events).values(), (after) => ({ before: copy.task, after })))
  })

/** Gives the tasks that no longer wait for anything. */
export const eraseTask = (copy: Copy, why: Erasing): Query<ReadonlyArray<string>> =>
  query(function* ({ sql, project }) {
    const { id } = copy.task
    const unblocked: Array<string> = []
    for (const other of yield* allTasks)
      if (other.id !== id) unblocked.push(...(yield* amend(other, [unlinking(other, id)])).unblocked)
    // Its parent and its dependencies stop counting it as they would if it let go of them.
    for (const task of yield* loadTasks([id]))
      unblocked.push(...(yield* amend(task, [{ type: "detached", set: { parent: null, after: [] } }])).unblocked)
    yield* markForgotten(copy, why, false)
    const own = sql`project_id = ${project.id} and task = ${id}`
    yield* sql`delete from task_notices where project_id = ${project.id} and seq in (select seq from task_events where ${own})`
    yield* sql`delete from task_events where ${own}`
    yield* sql`delete from task_terms where ${own}`
    yield* sql`delete from task_sessions where project_id = ${project.id} and task_id = ${id}`
    yield* sql`delete from tasks where project_id = ${project.id} and id = ${id}`
    return unblocked.filter((each) => each !== id)
  })

/** Gives the function that says whether a file's task, or an issue, is one that was forgotten here. */
export const forgottenTest: Query<(names: Names) => boolean> = query(function* ({ project }) {
  const marks = new Set(yield* findColumn(Text)`select mark from forgotten_tasks where project_id = ${project.id}`)
  return (names) => marks.size > 0 && marksOf(names).some((mark) => marks.has(mark))
})

export const wasForgotten = (id: string): Query<boolean> =>
  query(
    ({ project }) =>
      hasRows`select 1 from forgotten_tasks where project_id = ${project.id} and lower(task) = ${id.trim().toLowerCase()}`,
  )
