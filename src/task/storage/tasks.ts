import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { command, didYouMean, nearMatches } from "../../contract/mod.ts"
import { findAll, findColumn, findOne, json, jsonList, Num, Text, trusted, upsert } from "../../store/mod.ts"
import { TaskNotFound } from "../errors.ts"
import { foldId, slug, type Task } from "../rules/task.ts"
import { type Query, type Querying, query, TaskTransaction } from "./transaction.ts"

const TaskJson = json(trusted<Task>())
export const List = json(Schema.Array(Text))
/** An empty list is stored as null. */
export const ListOrNull = Schema.NullOr(List)
export const listColumn = (items: ReadonlyArray<string>): string | null =>
  items.length === 0 ? null : JSON.stringify(items)

export const byId = <A extends { readonly id: string }>(items: Iterable<A>): Map<string, A> =>
  new Map(Array.from(items, (item) => [item.id, item]))

export const idsOf = (items: ReadonlyArray<{ readonly id: string }>): ReadonlyArray<string> => items.map(({ id }) => id)

/** Those of the ids that name a task, in any letter case, oldest first. */
export const loadTasks = (ids: Iterable<string>): Query<ReadonlyArray<Task>> =>
  query(
    ({ sql, project }) =>
      findColumn(TaskJson)`select document from tasks
        where project_id = ${project.id} and folded_id in ${jsonList(sql, Array.from(ids, foldId))}
        order by created_at, length(id), id`,
  )

export const allTasks: Query<ReadonlyArray<Task>> = query(
  ({ project }) =>
    findColumn(TaskJson)`select document from tasks where project_id = ${project.id}
      order by created_at, length(id), id`,
)

export const heldTasks: Query<ReadonlyArray<Task>> = query(
  ({ project }) =>
    findColumn(TaskJson)`select document from tasks where project_id = ${project.id} and status = 'in_progress'`,
)

/** By id, what names each task in every store that it is copied to. */
export const taskUids: Query<ReadonlyMap<string, string>> = query(function* ({ project }) {
  const rows = yield* findAll({ id: Text, uid: Text })`select id, uid from tasks where project_id = ${project.id}`
  return new Map(rows.map(({ id, uid }) => [id, uid]))
})

/** The tasks that have one of some ids, in any letter case, or one of some uids. */
export const tasksNamed = ({
  ids,
  uids,
}: {
  readonly ids: ReadonlyArray<string>
  readonly uids: ReadonlyArray<string>
}) =>
  query(function* ({ sql, project }) {
    const by = (column: string, values: ReadonlyArray<string>) =>
      values.length === 0
        ? Effect.succeed([])
        : findAll({ id: Text, uid: Text })`select id, uid from tasks
            where project_id = ${project.id} and ${sql.literal(column)} in ${jsonList(sql, values)}`
    return [...(yield* by("folded_id", ids.map(foldId))), ...(yield* by("uid", uids))]
  })

export const getTask = Effect.fnUntraced(function* (id: string): Querying<Task, TaskNotFound> {
  const { project } = yield* TaskTransaction
  const [task] = yield* loadTasks([id])
  if (task) return task
  // In a shared project, another clone may know it by another id.
  const [known] = yield* tasksWith("alias", [foldId(id)])
  if (known) return known
  const ids = yield* findColumn(Text)`select id from tasks where project_id = ${project.id}`
  const numbered = ids.filter((each) => each.endsWith(`-${id}`))
  const near = numbered.length > 0 ? numbered.slice(0, 3) : nearMatches(id, ids)
  return yield* new TaskNotFound({
    near,
    message: `no task has the id ${id}${didYouMean(near)}`,
    hint: command`task list`,
  })
})

/** An id as the store spells it. */
export const resolveId = (id: string): Query<string, TaskNotFound> => Effect.map(getTask(id), (task) => task.id)

/** What a task can be looked up by, besides its id. */
export const termsOf = (task: Task) => ({
  after: task.after,
  parent: [task.parent],
  successor: [task.superseded_by],
  label: task.labels,
  need: task.needs,
  key: [task.key],
  plan: [task.plan?.name ?? null],
  binding: [task.binding?.toLowerCase() ?? null],
  source: [task.source_id === null ? null : foldId(task.source_id)],
  branch: [task.branch],
  workspace: [task.workspace],
})
export type TermKind = keyof ReturnType<typeof termsOf> | "alias"

export const TermRow = { term: Text, task: Text }

export const termsFor = (kind: TermKind, terms?: Iterable<string>) =>
  query(
    ({ sql, project }) => findAll(TermRow)`select term, task from task_terms
      where project_id = ${project.id} and kind = ${kind} ${terms ? sql`and term in ${jsonList(sql, terms)}` : sql``}`,
  )

/** The tasks that have one of the terms, or any term of the kind. */
export const tasksWith = (kind: TermKind, terms?: Iterable<string>): Query<ReadonlyArray<Task>> =>
  Effect.flatMap(termsFor(kind, terms), (rows) => loadTasks(rows.map(({ task }) => task)))

export const taskBoundTo = (binding: string): Query<Task | undefined> =>
  Effect.map(tasksWith("binding", [binding.toLowerCase()]), ([task]) => task)

const prefixFor = ({ name }: { readonly name: string }): string => slug(name, 24) || "task"

const Numbering = { prefix: Text, tag: Text, last_number: Num }

/**
 * Ids that no task has ever had. The prefix is the project's name when its first id is made. In a shared project, each
 * clone puts a tag of its own before the number.
 */
export const allocateIds = (count: number): Query<ReadonlyArray<string>> =>
  query(function* ({ project }) {
    const rows = yield* findAll(Numbering)`
        insert into task_numbers (project_id, prefix, last_number) values (${project.id}, ${prefixFor(project)}, ${count})
        on conflict (project_id) do update set last_number = task_numbers.last_number + excluded.last_number
        returning prefix, tag, last_number`
    return rows.flatMap(({ prefix, tag, last_number }) =>
      Array.from({ length: count }, (_, at) => `${prefix}-${tag}${last_number - count + at + 1}`),
    )
  })

const numbering = query(function* ({ project }) {
  const row = yield* findOne(Numbering)`select * from task_numbers where project_id = ${project.id}`
  return { project_id: project.id, prefix: prefixFor(project), tag: "", last_number: 0, ...row }
})

export const idPrefix: Query<string> = Effect.map(numbering, ({ prefix }) => prefix)

/** Moves the counter past imported ids that look like the project's own. */
export const reserveIds = Effect.fnUntraced(function* (ids: Iterable<string>) {
  const row = yield* numbering
  const own = new RegExp(`^${row.prefix}-${row.tag}([1-9]\\d{0,8})$`, "i")
  let last = row.last_number
  for (const id of ids) last = Math.max(last, Number(own.exec(id)?.[1] ?? 0))
  yield* upsert("task_numbers", "project_id", { ...row, last_number: last })
})

/** Numbers the next ids from 1 under a tag, which no other clone may have. */
export const useIdTag = Effect.fnUntraced(function* (prefix: string, tag: string) {
  const row = yield* numbering
  if (row.tag === tag) return
  yield* upsert("task_numbers", "project_id", { ...row, prefix, tag, last_number: 0 })
  yield* reserveIds((yield* taskUids).keys())
})
