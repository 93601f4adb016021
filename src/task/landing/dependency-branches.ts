// The work that a task builds on, as landing will later see it.

import * as Effect from "effect/Effect"
import { byId } from "../storage/tasks.ts"
import { tryMerge } from "./merge.ts"
import { foundationsOf } from "./order.ts"
import { taskHeads } from "./repository.ts"
import { survey } from "./steps.ts"

/** The finished branches that a task's worktree, at `tip`, needs. One that has landed since the worktree's base is among them. */
export const branchesBeneath = Effect.fnUntraced(function* (root: string, id: string, tip: string) {
  const tasks = byId((yield* survey.serve({ ids: [id], deep: false })).tasks)
  const task = tasks.get(id)
  const done = (task ? foundationsOf(tasks, task) : [])
    .flatMap((each) => tasks.get(each) ?? [])
    .filter(({ status }) => status === "done")
  if (done.length === 0) return []
  const heads = yield* taskHeads(root, done)
  const found: Array<{ readonly branch: string; readonly head: string }> = []
  for (const { id, branch, workspace } of done) {
    const head = heads.get(id)
    if (head === undefined) continue
    // Once its worktree is gone, its work may be here already in other commits.
    const kind = workspace === null ? (yield* tryMerge(root, tip, head)).kind : "new"
    if (kind !== "squashed") found.push({ branch, head })
  }
  return found
})
