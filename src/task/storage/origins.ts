// A task that several stores may each make from one source gets the same uid in all, so that their copies merge.
import * as Effect from "effect/Effect"
import { foldName, loadLinks } from "../../project/mod.ts"
import { findColumn, jsonList, Text } from "../../store/mod.ts"
import { derivedUid } from "../merge/history.ts"
import type { NewEvent } from "../rules/event.ts"
import { forgottenTest } from "./forgetting.ts"
import { type Query, query } from "./transaction.ts"

/** By id, what each new task is made from. */
type Origins = ReadonlyMap<string, ReadonlyArray<string>>

/**
 * A task made again after it was forgotten is another task, and takes the next uid of its origin. So does one whose
 * uid is in use, in any project here, since forgetting a task erases all that share its uid.
 */
const uidsFrom = (origins: Origins, round = 0): Query<ReadonlyMap<string, string>> =>
  query(function* ({ sql }) {
    if (origins.size === 0) return new Map()
    const uids = new Map(Array.from(origins, ([id, origin]) => [id, derivedUid(...origin, round)]))
    const rows = yield* findColumn(Text)`select uid from tasks
      where project_id in (select id from projects) and uid in ${jsonList(sql, [...uids.values()])}`
    const [used, isForgotten] = [new Set(rows), yield* forgottenTest]
    const isSpent = (uid = "") => used.has(uid) || isForgotten({ uid })
    const again = new Map([...origins].filter(([id]) => isSpent(uids.get(id))))
    return new Map([...uids, ...(yield* uidsFrom(again, round + 1))])
  })

/** A project's id is one store's alone. Elsewhere it is known by its repository's remote, or else by its name. */
const projectEverywhere: Query<string> = query(function* ({ project }) {
  const links = yield* loadLinks({ links_of: [project.id] })
  const remotes = links.flatMap(({ kind, remote }) => (kind === "default" ? (remote ?? []) : []))
  return remotes.sort()[0] ?? foldName(project.name)
})

/** By id, the uids of the tasks that a plan's events create. */
export const uidsOfPlanned = Effect.fnUntraced(function* (events: ReadonlyArray<NewEvent>) {
  const project = yield* projectEverywhere
  const origins = new Map<string, ReadonlyArray<string>>()
  for (const { type, task, data } of events) {
    const { plan } = data.new
    if (type === "created" && plan) origins.set(task, ["plan", project, plan.name, plan.key])
  }
  return yield* uidsFrom(origins)
})

export const uidsOfAdopted = (id: string, binding: string): Query<ReadonlyMap<string, string>> =>
  uidsFrom(new Map([[id, ["issue", binding.toLowerCase()]]]))
