// What `task forget` and `graph forget` erased, here and in other clones.
import * as Effect from "effect/Effect"
import { SharedMemory } from "../../graph/mod.ts"
import { sumOf } from "../../platform/mod.ts"
import { eraseForGood, type Project } from "../../project/mod.ts"
import { Store } from "../../store/mod.ts"
import { SharedTasks } from "../../task/mod.ts"
import { ofKind, type SyncRecord } from "./records.ts"
import { onTasks } from "./transactions.ts"

/** The ids of the erasures among some records. */
export const erasuresIn = (records: ReadonlyArray<SyncRecord>): ReadonlyArray<string> => [
  ...ofKind(records, "forgotten_task").map(SharedTasks.tombstoneId),
  ...ofKind(records, "forgotten_memory").map(SharedMemory.erasureId),
]

/** The erasures that this store has logged, without those that have these ids. */
export const erasuresBut = Effect.fnUntraced(function* (project: string, ...ids: ReadonlyArray<ReadonlyArray<string>>) {
  const known = new Set(ids.flat())
  const [tasks, memory] = [yield* SharedTasks.loadTombstones, yield* SharedMemory.loadErasures(project)]
  return {
    tasks: tasks.filter((each) => !known.has(SharedTasks.tombstoneId(each))),
    memory: memory.filter((each) => !known.has(SharedMemory.erasureId(each))),
  }
})

/**
 * Erases what other clones have forgotten, and counts it. Gives nothing if no erasure is new. It runs before any merge,
 * so all that it finds is from before the erasure.
 */
export const carryOutErasures = Effect.fnUntraced(function* (
  project: Project,
  records: ReadonlyArray<SyncRecord>,
  isJoining: boolean,
) {
  const newIn = (each: Project) =>
    Effect.all([
      onTasks(each, SharedTasks.newTombstones(ofKind(records, "forgotten_task"))),
      SharedMemory.newErasures(each.id, ofKind(records, "forgotten_memory")),
    ])
  if ((yield* (yield* Store).read(newIn(project))).flat().length === 0) return undefined
  const { doomedBy } = yield* SharedMemory.loadForgetting
  const find = Effect.fnUntraced(function* (each: Project) {
    const [tombstones, erasures] = yield* newIn(each)
    const tasks = yield* onTasks(each, SharedTasks.doomedBy(tombstones))
    const memory = yield* doomedBy(each.id, erasures, isJoining)
    const erase = Effect.zipWith(onTasks(each, tasks.erase), memory.erase, ({ length }, keys) => length + keys)
    return { texts: [...tasks.texts, ...memory.texts], erase }
  })
  return sumOf((yield* eraseForGood({ projects: [project], find })).here, (count) => count)
})
