// What the tasks of other clones are called here.
import * as Effect from "effect/Effect"
import { sha256 } from "../../platform/mod.ts"
import { insertAll } from "../../store/mod.ts"
import { markOf } from "../rules/forgetting.ts"
import { foldId } from "../rules/task.ts"
import { loadTombstones } from "../storage/forgetting.ts"
import { reserveIds, taskUids } from "../storage/tasks.ts"
import { TaskTransaction } from "../storage/transaction.ts"

interface Named {
  readonly id: string
  readonly uid: string
}

/** For a task whose id another has: the same in every clone, since only its identity goes into it. */
const longerId = ({ id, uid }: Named, digits = 4): string => `${id.slice(0, 80)}-${sha256(uid, digits)}`

/**
 * A task keeps the id that its maker showed. Only tasks that were made before their clones joined can share one: each
 * then keeps it at home, and has a longer one elsewhere, which its own clone also answers to.
 */
export const nameTasks = Effect.fnUntraced(function* (
  arriving: ReadonlyArray<Named>,
  isCreated: (uid: string) => boolean,
) {
  const { project } = yield* TaskTransaction
  const uids = new Map(yield* taskUids)
  const ids = new Map(Array.from(uids, ([id, uid]) => [uid, id]))
  const taken = new Map(Array.from(uids, ([id, uid]) => [foldId(id), { id, uid }]))
  const erased = new Map(
    (yield* loadTombstones).flatMap(({ mark, task, text_only }) => (text_only ? [] : [[mark, task]])),
  )
  const erasedIdOf = (uid: string) => (erased.size > 0 && !ids.has(uid) ? erased.get(markOf(uid)) : undefined)
  const fresh = new Map<string, string>()
  const aliases: Array<{ readonly term: string; readonly task: string }> = []
  const renamed: Array<{ readonly id: string; readonly as: string }> = []

  for (const task of arriving) {
    const [known, holder] = [ids.get(task.uid), taken.get(foldId(task.id))]
    if (known !== undefined && !holder) aliases.push({ term: foldId(task.id), task: known })
    if (known !== undefined || !isCreated(task.uid) || erasedIdOf(task.uid) !== undefined) continue
    const id = [task.id, longerId(task), longerId(task, 16)].find((each) => !taken.has(foldId(each)))
    if (id === undefined) continue
    if (holder) {
      renamed.push({ id: task.id, as: id })
      aliases.push({ term: foldId(longerId(holder)), task: holder.id })
    }
    taken.set(foldId(id), { id, uid: task.uid })
    ids.set(task.uid, id)
    uids.set(id, task.uid)
    fresh.set(id, task.uid)
  }
  if (fresh.size > 0) yield* reserveIds(fresh.keys())
  const rows = aliases.map((alias) => ({ project_id: project.id, kind: "alias", ...alias }))
  yield* insertAll("task_terms", rows, "on conflict do nothing")
  return { ids, uids, fresh, renamed, erasedIdOf, erasedIds: new Set(erased.values()) }
})
