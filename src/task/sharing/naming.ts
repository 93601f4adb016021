// What the tasks of other clones are called here.
import * as Effect from "effect/Effect"
import { sha256 } from "../../platform/mod.ts"
import { insertAll } from "../../store/mod.ts"
import { markOf } from "../rules/forgetting.ts"
import { foldId } from "../rules/task.ts"
import { loadTombstones } from "../storage/forgetting.ts"
import { reserveIds, tasksNamed } from "../storage/tasks.ts"
import { type Query, TaskTransaction } from "../storage/transaction.ts"

interface Named {
  readonly id: string
  readonly uid: string
}

/** For a task whose id another has: the same in every clone, since only its identity goes into it. */
const longerId = ({ id, uid }: Named, digits = 4): string => `${id.slice(0, 80)}-${sha256(uid, digits)}`

interface Alias {
  readonly term: string
  readonly task: string
}

const longerAlias = (task: Named): Alias => ({ term: foldId(longerId(task)), task: task.id })

const saveAliases = Effect.fnUntraced(function* (aliases: ReadonlyArray<Alias>) {
  const { project } = yield* TaskTransaction
  const rows = aliases.map((alias) => ({ project_id: project.id, kind: "alias", ...alias }))
  yield* insertAll("task_terms", rows, "on conflict do nothing")
})

/** Other clones know a task by its longer id if a forgotten one had its own. */
export const aliasNamesakesOf = (erasedIds: ReadonlyArray<string>): Query<void> =>
  Effect.flatMap(tasksNamed({ ids: erasedIds, uids: [] }), (tasks) => saveAliases(tasks.map(longerAlias)))

/**
 * A task keeps the id that its maker showed. Only tasks that were made before their clones joined can share one: each
 * then keeps it at home, and has a longer one elsewhere, which its own clone also answers to. `ids`, by uid, and `uids`,
 * by id, hold the tasks that arrive and those that `lookUp` has found.
 */
export const nameTasks = Effect.fnUntraced(function* (
  arriving: ReadonlyArray<Named>,
  isCreated: (uid: string) => boolean,
) {
  const [ids, uids, taken] = [new Map<string, string>(), new Map<string, string>(), new Map<string, Named>()]
  const learn = (tasks: ReadonlyArray<Named>) => {
    for (const { id, uid } of tasks) {
      ids.set(uid, id)
      uids.set(id, uid)
      taken.set(foldId(id), { id, uid })
    }
  }
  const lookUp = (wanted: { readonly ids: ReadonlyArray<string>; readonly uids: ReadonlyArray<string> }) =>
    Effect.map(tasksNamed(wanted), learn)
  yield* lookUp({ ids: arriving.map(({ id }) => id), uids: arriving.map(({ uid }) => uid) })
  const erased = new Map(
    (yield* loadTombstones).flatMap(({ mark, task, text_only }) => (text_only ? [] : [[mark, task]])),
  )
  const retired = new Set(Array.from(erased.values(), foldId))
  const isFree = (id: string) => !taken.has(foldId(id)) && !retired.has(foldId(id))
  const clashing = arriving.filter(({ id, uid }) => !ids.has(uid) && !isFree(id))
  yield* lookUp({ ids: clashing.flatMap((task) => [longerId(task), longerId(task, 16)]), uids: [] })
  const erasedIdOf = (uid: string) => (erased.size > 0 && !ids.has(uid) ? erased.get(markOf(uid)) : undefined)
  const fresh = new Map<string, string>()
  const aliases: Array<Alias> = []
  const renamed: Array<{ readonly id: string; readonly as: string }> = []

  for (const task of arriving) {
    const [known, holder] = [ids.get(task.uid), taken.get(foldId(task.id))]
    if (known !== undefined && isFree(task.id)) aliases.push({ term: foldId(task.id), task: known })
    if (known !== undefined || !isCreated(task.uid) || erasedIdOf(task.uid) !== undefined) continue
    const id = [task.id, longerId(task), longerId(task, 16)].find(isFree)
    if (id === undefined) continue
    if (id !== task.id) renamed.push({ id: task.id, as: id })
    if (holder) aliases.push(longerAlias(holder))
    learn([{ id, uid: task.uid }])
    fresh.set(id, task.uid)
  }
  if (fresh.size > 0) yield* reserveIds(fresh.keys())
  yield* saveAliases(aliases)
  return { ids, uids, lookUp, fresh, renamed, erasedIdOf, erasedIds: new Set(erased.values()) }
})
