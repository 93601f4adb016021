import type { Fragment } from "@effect/sql/Statement"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { DAY_MS, isoTime, Strings, unique } from "../../platform/mod.ts"
import { findAll, findNumber, jsonList, limitTo, type RowOf, TextOrNull } from "../../store/mod.ts"
import { namesIn } from "../rules/fields.ts"
import { claimAt, isStale, Status } from "../rules/task.ts"
import { capabilitiesOf } from "./actors.ts"
import { searchable } from "./journal.ts"
import { heldTasks, ListOrNull, loadTasks, type TermKind } from "./tasks.ts"
import { type Query, query, TaskTransaction } from "./transaction.ts"

/** A task in a list. Empty fields are left out. */
export const Row = Schema.Struct({
  id: Schema.String,
  title: Schema.String,
  status: Status,
  priority: Schema.Int,
  labels: Schema.optional(Strings),
  holder: Schema.optional(Schema.String),
  expires_at: Schema.optional(Schema.String),
  blocked_by: Schema.optional(Strings),
  defer_until: Schema.optional(Schema.String),
})
export type Row = typeof Row.Type

export const Page = Schema.Struct({ tasks: Schema.Array(Row), total: Schema.Int })
export type Page = typeof Page.Type

const Stored = {
  ...Struct.pick(Row.fields, "id", "title", "status", "priority"),
  labels: ListOrNull,
  holder: TextOrNull,
  expires_at: TextOrNull,
  blocked_by: ListOrNull,
  defer_until: TextOrNull,
}

const rowOf = (
  { labels, holder, expires_at, blocked_by, defer_until, ...row }: RowOf<typeof Stored>,
  now: string,
): Row => ({
  ...row,
  ...(labels !== null && { labels }),
  ...(holder !== null && expires_at !== null && { holder, expires_at }),
  ...(blocked_by !== null && { blocked_by }),
  ...(defer_until !== null && defer_until > now && { defer_until }),
})

/** A condition on the table `tasks`. */
export type Filter = (tx: TaskTransaction["Type"]) => Fragment

export const withStatus =
  (...statuses: ReadonlyArray<Status>): Filter =>
  ({ sql }) =>
    sql`status in ${sql.in(unique(statuses))}`

export const withTerm =
  (kind: TermKind, term: string): Filter =>
  ({ sql, project }) =>
    sql`id in (select task from task_terms where project_id = ${project.id} and kind = ${kind} and term = ${term})`

export const withLabels = (labels: ReadonlyArray<string>): ReadonlyArray<Filter> =>
  namesIn(labels).map((label) => withTerm("label", label))

export const among =
  (ids: Iterable<string>): Filter =>
  ({ sql }) =>
    sql`id in ${jsonList(sql, ids)}`

export const heldBy =
  (actor: string): Filter =>
  ({ sql }) =>
    sql`status = 'in_progress' and holder = ${actor}`

/** Every word occurs in the id, title or body. `like` would need escapes, and a Durable Object limits its length. */
export const mentioning = (words: string): ReadonlyArray<Filter> =>
  unique(searchable(words).trim().split(/\s+/)).map(
    (word) =>
      ({ sql }) =>
        sql`replace(search_text, ${word}, '') <> search_text`,
  )

export const closedSince =
  (instant: number): Filter =>
  ({ sql, by }) =>
    sql`closed_at >= ${isoTime(instant)} and closed_at <= ${isoTime(by.now + DAY_MS)}`

export const isReady: Filter = ({ sql, by }) =>
  sql`status = 'open' and blocked_by is null and (defer_until is null or defer_until <= ${isoTime(by.now)})`

export const hasStaleClaim: Query<Filter> = query(({ by }) =>
  Effect.map(heldTasks, (tasks) => among(tasks.filter((task) => isStale(task, by.now)).map(({ id }) => id))),
)

export const not =
  (filter: Filter): Filter =>
  (tx) =>
    tx.sql`not (${filter(tx)})`

/** Ready, and open to the actor. */
export const claimable: Query<Filter> = query(function* ({ sql, project, by }) {
  if (!by.named) return isReady
  const capabilities = yield* capabilitiesOf(by.actor)
  return (tx) => sql`${isReady(tx)} and (assignee is null or assignee = ${by.actor}) and (needs is null or id not in (
    select task from task_terms
    where project_id = ${project.id} and kind = 'need' and term not in ${jsonList(sql, capabilities)}))`
})

const ORDERS = {
  urgency: "priority, dependents desc, created_at, length(id), id",
  age: "closed_at is not null, created_at, length(id), id",
  closing: "closed_at desc, length(id), id",
}

interface Selection {
  readonly where: ReadonlyArray<Filter>
  readonly order?: keyof typeof ORDERS
  readonly limit?: number
}

const conditions = (tx: TaskTransaction["Type"], where: ReadonlyArray<Filter>): Fragment =>
  tx.sql.and([tx.sql`project_id = ${tx.project.id}`, ...where.map((filter) => filter(tx))])

export const selectRows = Effect.fnUntraced(function* ({ where, order = "urgency", limit }: Selection) {
  const tx = yield* TaskTransaction
  const { sql, by } = tx
  const rows = yield* findAll(Stored)`
    select id, title, status, priority, labels, holder, expires_at, blocked_by, defer_until from tasks
    where ${conditions(tx, where)} order by ${sql.literal(ORDERS[order])} ${limitTo(sql, limit)}`
  const held = rows.flatMap(({ id, holder }) => (holder === null ? [] : id))
  const tasks = held.length > 0 ? yield* loadTasks(held) : []
  const expiries = new Map(tasks.map((task) => [task.id, claimAt(task, by.now)?.expires_at]))
  const now = isoTime(by.now)
  return rows.map((row) => rowOf({ ...row, expires_at: expiries.get(row.id) ?? row.expires_at }, now))
})

export const countRows = (where: ReadonlyArray<Filter>): Query<number> =>
  query((tx) => findNumber`select count(*) from tasks where ${conditions(tx, where)}`)

export const selectPage = Effect.fnUntraced(function* (selection: Selection) {
  const tasks = yield* selectRows(selection)
  return { tasks, total: tasks.length === selection.limit ? yield* countRows(selection.where) : tasks.length }
})
