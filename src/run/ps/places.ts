// The repository and the task of each session.
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Feedback } from "../../contract/mod.ts"
import { asCaller } from "../../loop/mod.ts"
import { exists, unique } from "../../platform/mod.ts"
import { findRepository, type Repository } from "../../project/mod.ts"
import { type Holding, holders } from "../../task/mod.ts"
import type { SessionRecord } from "../../trace/mod.ts"

/** Of the project that a session's own commands would find. On a server that may be the one that the caller names. */
const tasksIn = (repository: Repository) => {
  const asked = Effect.map(holders.serve({}), ({ tasks }) => tasks)
  return asCaller({ project: undefined })(asked).pipe(
    Effect.filterOrElse(
      (tasks) => tasks.length > 0,
      () => asked,
    ),
    Effect.orElse(() => asked),
    asCaller({ repository: Effect.succeedSome(repository) }),
  )
}

const NONE: ReadonlyArray<Holding> = []

export const placesOf = Effect.fnUntraced(function* (sessions: ReadonlyArray<SessionRecord>) {
  const { warn } = yield* Feedback
  const repositories = new Map<string | null, Repository>()
  for (const cwd of unique(sessions.flatMap(({ cwd }) => cwd ?? []))) {
    const found = (yield* exists(cwd)) ? yield* findRepository(cwd) : Option.none()
    if (Option.isSome(found)) repositories.set(cwd, found.value)
  }
  const tasks = new Map<string | undefined, ReadonlyArray<Holding>>()
  for (const repository of repositories.values()) {
    if (tasks.has(repository.root)) continue
    // A store that is out of reach costs one column, and is not waited for again.
    const found = yield* Effect.either(tasksIn(repository))
    if (found._tag === "Left") {
      yield* warn(`tasks are not shown: ${found.left.message}`)
      break
    }
    tasks.set(repository.root, found.right)
  }
  const all = [...tasks.values()].flat()
  return sessions.map(({ id, cwd }) => {
    const repository = repositories.get(cwd)
    const task =
      all.find(({ sessions }) => sessions.includes(id)) ??
      (tasks.get(repository?.root) ?? NONE).find(({ workspace }) => workspace === repository?.root)
    return {
      repository: repository?.name,
      task: task?.id ?? null,
    }
  })
})
