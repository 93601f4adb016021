import * as Effect from "effect/Effect"
import * as Iterable from "effect/Iterable"
import * as Struct from "effect/Struct"
import { DAY_MS, isoTime, keysOf, unique } from "../../platform/mod.ts"
import {
  Flag,
  findAll,
  findNumber,
  insertAll,
  json,
  jsonList,
  limitTo,
  type NewRow,
  replacing,
  trusted,
} from "../../store/mod.ts"
import type { Cycle } from "../errors.ts"
import { applyEvent, type Change, eventsFor, type NewEvent, TaskEvent } from "../rules/event.ts"
import { noticesOf } from "../rules/notices.ts"
import { foldId, type Task } from "../rules/task.ts"
import { type Revision, refreshReadiness, refuseCycles } from "./graph.ts"
import { byId, listColumn, loadTasks, termsOf } from "./tasks.ts"
import { type Query, type Querying, query, TaskTransaction } from "./transaction.ts"

const randomDigits = (): string =>
  Math.floor(Math.random() * 2 ** 48)
    .toString(16)
    .padStart(12, "0")

/**
 * What names a task or an event wherever it is copied; a short id does so only in one project of one store. It is
 * unique and no secret, and Web Crypto would cost each write the time to load it.
 */
export const freshUid = (): string => randomDigits() + randomDigits()

const MUTABLE_COLUMNS = `status priority title labels assignee needs defer_until holder expires_at created_at closed_at
  search_text document`.split(/\s+/)

const insertInProject = (table: string, rows: Iterable<NewRow>, onConflict?: string) =>
  query(({ project }) =>
    insertAll(
      table,
      Iterable.map(rows, (row) => ({ project_id: project.id, ...row })),
      onConflict,
    ),
  )

export const searchable = (words: string): string => words.normalize("NFC").toLowerCase()

const saveTasks = (revisions: ReadonlyArray<Revision>, uids: ReadonlyMap<string, string> | undefined) =>
  insertInProject(
    "tasks",
    Iterable.map(revisions, ({ after: task }) => ({
      id: task.id,
      uid: uids?.get(task.id) ?? freshUid(),
      folded_id: foldId(task.id),
      dependents: 0,
      status: task.status,
      priority: task.priority,
      title: task.title,
      labels: listColumn(task.labels),
      assignee: task.assignee,
      needs: listColumn(task.needs),
      defer_until: task.defer_until,
      holder: task.claim?.actor ?? null,
      expires_at: task.claim?.expires_at ?? null,
      created_at: task.created_at,
      closed_at: task.closed_at,
      search_text: searchable(`${task.id}\n${task.title}\n${task.body}`),
      document: JSON.stringify(task),
    })),
    replacing("project_id, folded_id", MUTABLE_COLUMNS),
  )

/** The terms that one version of a task has and another lacks. */
const termsOnlyIn = (task: Task | undefined, other: Task | undefined) => {
  if (!task) return []
  const [own, shared] = [termsOf(task), other && termsOf(other)]
  return keysOf(own).flatMap((kind) =>
    unique(own[kind]).flatMap((term) =>
      term === null || shared?.[kind].some((each) => each === term) ? [] : [{ kind, term, task: task.id }],
    ),
  )
}

const saveTerms = Effect.fnUntraced(function* (revisions: ReadonlyArray<Revision>) {
  const { sql, project } = yield* TaskTransaction
  for (const { kind, term, task } of revisions.flatMap(({ before, after }) => termsOnlyIn(before, after))) {
    yield* sql`delete from task_terms
          where project_id = ${project.id} and kind = ${kind} and term = ${term} and task = ${task}`
  }
  const added = revisions.flatMap(({ before, after }) => termsOnlyIn(after, before))
  yield* insertInProject("task_terms", added)
})

/** Stores tasks whose past events were rewritten, which only forgetting does. */
export const saveRevisions = (revisions: ReadonlyArray<Revision>): Query<void> =>
  Effect.zipRight(saveTasks(revisions, undefined), saveTerms(revisions))

/** What an event that was made elsewhere brings with it. */
interface Provenance {
  readonly uid?: string
  readonly clock?: number
}

const saveEvents = (events: ReadonlyArray<TaskEvent & Provenance>) =>
  insertInProject(
    "task_events",
    Iterable.map(events, ({ uid = freshUid(), clock, forced, data, ...event }) => ({
      ...Struct.pick(event, "seq", "task", "at", "actor", "type", "reason", "source", "session"),
      uid,
      clock,
      forced: Number(forced),
      data: JSON.stringify(data),
    })),
  )

/** Keeps each actor's latest time. A stored time that is days in the future came from a wrong clock, and is replaced. */
const saveActivity = (events: ReadonlyArray<TaskEvent>, now: number) => {
  const latest = new Map<string, string>()
  for (const { actor, at } of events) if (at > (latest.get(actor) ?? "")) latest.set(actor, at)
  return insertInProject(
    "task_actors",
    Iterable.map(latest, ([name, last_active_at]) => ({ name, last_active_at })),
    `on conflict (project_id, name) do update set last_active_at = excluded.last_active_at
      where coalesce(task_actors.last_active_at, '') < excluded.last_active_at
        or task_actors.last_active_at > '${isoTime(now + 2 * DAY_MS).slice(0, 10)}'`,
  )
}

/** A forgotten task's numbers are not given out again, since readers of the log go on from the last that they saw. */
export const lastSeq: Query<number> = query(
  ({ project }) =>
    findNumber`select max(seq) from (
      select max(seq) as seq from task_events where project_id = ${project.id}
      union all select max(seq) from forgotten_tasks where project_id = ${project.id}) as both_logs`,
)

interface Appended {
  readonly revisions: ReadonlyArray<Revision>
  /** The ids that became ready. */
  readonly unblocked: ReadonlyArray<string>
}

interface AppendOptions {
  readonly notify?: boolean
  readonly loaded?: ReadonlyArray<Task>
  /** By id, the identities of new tasks that already have one. */
  readonly uids?: ReadonlyMap<string, string>
}

/** The one way to write: numbers the events, and stores them with the tasks that they lead to. */
export const append = Effect.fnUntraced(function* (
  events: ReadonlyArray<NewEvent & Provenance>,
  { notify = true, loaded, uids }: AppendOptions = {},
): Querying<Appended, Cycle> {
  if (events.length === 0) return { revisions: [], unblocked: [] }
  const first = (yield* lastSeq) + 1
  const numbered = events.map((event, at) => ({ ...event, seq: first + at }))
  const stored = byId(loaded ?? (yield* loadTasks(new Set(events.map(({ task }) => task)))))
  const current = new Map<string, Task>()
  const notices = numbered.flatMap((event) => {
    const task = applyEvent(current.get(event.task) ?? stored.get(event.task), event)
    current.set(task.id, task)
    return notify && event.type !== "merged"
      ? noticesOf(event, task).map((notice) => ({ ...notice, seq: event.seq }))
      : []
  })
  const revisions = Array.from(current.values(), (after) => ({ before: stored.get(after.id), after }))

  yield* saveEvents(numbered)
  yield* saveTasks(revisions, uids)
  yield* saveTerms(revisions)
  yield* saveActivity(numbered, (yield* TaskTransaction).by.now)
  yield* insertInProject("task_notices", notices)

  yield* refuseCycles(revisions)
  return { revisions, unblocked: yield* refreshReadiness(revisions) }
})

/** Records what a rule decided for one task, which must have been read in this transaction. */
export const commit = (task: Task, changes: ReadonlyArray<Change>): Query<Appended & { readonly task: Task }, Cycle> =>
  query(function* ({ by }) {
    const appended = yield* append(eventsFor(task, changes, by), { loaded: task.version === 0 ? [] : [task] })
    return { ...appended, task: appended.revisions[0]?.after ?? task }
  })

/** As `commit`, for changes that give no unfinished task anything new to wait on. */
export const amend = (task: Task, changes: ReadonlyArray<Change>): Query<Appended & { readonly task: Task }> =>
  Effect.catchTag(commit(task, changes), "cycle", Effect.die)

interface EventFilter {
  readonly tasks?: Iterable<string>
  readonly type?: TaskEvent["type"]
  readonly since?: number
  /** Keeps this many: the earliest after `since` if that is given, else the latest. */
  readonly limit?: number
}

export const EventRow = { ...TaskEvent.fields, data: json(trusted<TaskEvent["data"]>()), forced: Flag }

/** Events in order. */
export const loadEvents = ({ tasks, type, since, limit }: EventFilter): Query<ReadonlyArray<TaskEvent>> =>
  query(function* ({ sql, project }) {
    const isTail = since === undefined && limit !== undefined
    // `seq + 0` keeps SQLite from walking the whole log in order when a few tasks are wanted.
    const seq = sql.literal(tasks ? "seq + 0" : "seq")
    const rows = yield* findAll(
      EventRow,
    )`select * from task_events where project_id = ${project.id} and ${seq} > ${since ?? 0}
        ${tasks ? sql`and task in ${jsonList(sql, tasks)}` : sql``} ${type ? sql`and type = ${type}` : sql``}
        order by ${seq} ${sql.literal(isTail ? "desc" : "asc")} ${limitTo(sql, limit)}`
    return isTail ? rows.toReversed() : rows
  })
