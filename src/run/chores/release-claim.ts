import * as Effect from "effect/Effect"
import { askGit, MINUTE_MS } from "../../platform/mod.ts"
import { releaseStaleClaim, staleClaims, type Task } from "../../task/mod.ts"
import { type Activity, activeSince } from "../activity.ts"
import { ACTOR, taskWithId } from "../as-engine.ts"
import { CHORES } from "./catalog.ts"
import type { Served } from "./memory.ts"
import { acrossProjects, atHome, type Chore, type Item, isInside, type Scene } from "./queue.ts"

/** A harness's actor is named after the end of its session's id. */
const worksOn = ({ claim, workspace, branch }: Task, activity: Activity): boolean =>
  claim?.actor.endsWith(`-${activity.session.slice(-8)}`) ||
  isInside(activity.cwd, workspace) ||
  (branch !== null && activity.branch === branch)

const committedSince = ({ root }: Served, { branch }: Task, since: number) =>
  root === null || branch === null
    ? Effect.succeed(false)
    : Effect.map(
        askGit(root, "log", "-1", "--format=%ct", `refs/heads/${branch}`, "--"),
        (seconds) => Number(seconds) * 1000 >= since,
      )

const deadClaims = Effect.fnUntraced(function* (place: Served, { threshold, now }: Scene) {
  const stale = yield* staleClaims
  if (stale.length === 0) return []
  const since = now - threshold("idle-minutes") * MINUTE_MS
  const active = yield* activeSince(since)
  const quiet = stale.filter((task) => !active.some((activity) => worksOn(task, activity)))
  return yield* Effect.filter(quiet, (task) => committedSince(place, task, since), { negate: true })
})

const claimOf = ({ claim }: Pick<Task, "claim">): string => `${claim?.actor} until ${claim?.expires_at}`

const itemFor = ({ project }: Served, task: Task): Item => ({
  id: task.id,
  version: claimOf(task),
  summary: `release ${task.id}, which ${task.claim?.actor} has left`,
  project,
})

export const releaseClaim: Chore = {
  spec: CHORES.releaseClaim,
  backlog: (scene) =>
    acrossProjects(scene.served, (place) =>
      Effect.map(deadClaims(place, scene), (tasks) => tasks.map((task) => itemFor(place, task))),
    ),
  act: (item, scene) =>
    atHome(item, scene, (place) =>
      Effect.gen(function* () {
        const task = (yield* deadClaims(place, scene)).find(
          (each) => each.id === item.id && claimOf(each) === item.version,
        )
        const note = `Released: the claim of ${task?.claim?.actor} expired, and no transcript or commit showed work on it for ${scene.threshold("idle-minutes")} minutes.`
        return task && (yield* releaseStaleClaim(task, note, ACTOR)) ? `released ${task.id}` : undefined
      }),
    ),
  isDone: (item, scene) =>
    atHome(item, scene, () => taskWithId(item.id)).pipe(
      Effect.map((task) => task !== undefined && claimOf(task) !== item.version),
    ),
}
