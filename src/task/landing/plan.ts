// Decides which tasks land, and merges them.

import * as Effect from "effect/Effect"
import { command, Feedback, shellQuote } from "../../contract/mod.ts"
import { counted, type GitProgram, gitIdentityIn, withVariables } from "../../platform/mod.ts"
import { DirtyWorkspace, MergeConflict, NoTarget, UnmergedDependency, WrongState } from "../errors.ts"
import { byId, idsOf } from "../storage/tasks.ts"
import { few } from "../text/task.ts"
import { mergeMessage, tryMerge } from "./merge.ts"
import { foundationsOf, inDependencyOrder, withDependants } from "./order.ts"
import { branchHeads, commitTree, noBranch, taskHeads } from "./repository.ts"
import type { Survey, Surveyed } from "./steps.ts"
import type { Target } from "./target.ts"
import { inspectWorkspace } from "./workspaces.ts"

interface Chosen extends Surveyed {
  readonly head: string
}

const notDone = ({ id, status }: Surveyed) =>
  new WrongState({
    task: id,
    status,
    message: `cannot land ${id}: it is ${status}${status === "in_review" ? "; read its diff, and close it if it is right" : ""}`,
    missing: [`status: ${id} is ${status}, and must be done`],
    hint: status === "in_review" ? command`task done ${id}` : command`task show ${id}`,
  })

/** The tasks to land, in order. One that cannot land is refused if it was named, and otherwise left out. */
export const choose = Effect.fnUntraced(function* (surveyed: Survey, { root, branch, tip }: Target, isNamed: boolean) {
  const [ordered, tasks, wanted] = [inDependencyOrder(surveyed.tasks), byId(surveyed.tasks), new Set(surveyed.wanted)]
  const heads = yield* taskHeads(root, ordered)
  const branches = ordered.map((task) => task.branch)
  const unmerged = yield* branchHeads(root, branches, `--no-merged=${tip}`)

  /** The tasks whose work the branch lacks, and will not get now. */
  const absent = new Set<string>()
  /** Those that have nothing to merge themselves, but build on an absent one. */
  const heldUp = new Set<string>()
  /** By id, the heads of those whose work the branch has in other commits. */
  const squashed = new Map<string, string>()
  const chosen: Array<Chosen> = []
  const leftOut: Array<{ id: string; reason: string }> = []
  for (const task of ordered) {
    const { id, status } = task
    const head = heads.get(id)
    const waits = task.builds_on.some((each) => absent.has(each) || heldUp.has(each))
    if (!wanted.has(id)) {
      const isUnmerged = head !== undefined && unmerged.has(task.branch) && status !== "cancelled"
      const kind = isUnmerged ? (yield* tryMerge(root, tip, head)).kind : "merged"
      if (kind === "squashed" && head) squashed.set(id, head)
      else if (kind !== "merged") absent.add(id)
      else if (waits) heldUp.add(id)
    } else if (status !== "done") return yield* notDone(task)
    else if (task.branch === branch)
      return yield* new NoTarget({
        message: `nothing landed: ${root} is on the branch of ${id} itself; git switch to the one that it should land on`,
      })
    else if (head === undefined) {
      if (isNamed) return yield* noBranch(task)
      leftOut.push({ id, reason: `this repository has no branch ${task.branch}` })
    } else if (waits && unmerged.has(task.branch)) {
      const lacking = foundationsOf(tasks, task).flatMap((each) => (absent.has(each) && tasks.get(each)) || [])
      const named = lacking.map((each) => (each.status === "done" ? each.id : `${each.id} (${each.status})`))
      const reason = `it builds on work that is not in ${branch}: ${few(named, 5)}`
      const unfinished = lacking.find((each) => each.status !== "done")
      if (isNamed)
        return yield* new UnmergedDependency({
          task: id,
          dependencies: idsOf(lacking),
          message: `cannot land ${id}: ${reason}`,
          missing: named.map((each) => `dependency ${each}`),
          hint: unfinished ? notDone(unfinished).hint : command`task land ${idsOf(lacking)} ${surveyed.wanted}`,
        })
      absent.add(id)
      leftOut.push({ id, reason })
    } else chosen.push({ ...task, head })
  }
  /** The command that lands the others, if any builds on none of these. */
  const landingAllBut = (ids: ReadonlyArray<string>): string | undefined => {
    const stuck = withDependants(ordered, ids)
    const rest = chosen.filter(({ id, branch }) => !stuck.has(id) && unmerged.has(branch))
    return rest.length === 0 ? undefined : command`task land ${idsOf(rest)}`
  }
  return { tasks, chosen, leftOut, squashed, unmerged, landingAllBut }
})
export type Choice = Effect.Effect.Success<ReturnType<typeof choose>>

/** Refuses if a task has work that would be left behind. Gives the worktrees, the last to land first. */
export const requireCommitted = Effect.fnUntraced(function* (
  { chosen, unmerged }: Choice,
  filters: ReadonlyArray<GitProgram>,
) {
  const waiting = chosen.filter(({ has_landed, branch }) => !has_landed || unmerged.has(branch))
  const looks = yield* Effect.forEach(waiting, ({ id, workspace, head }) =>
    Effect.map(inspectWorkspace(workspace, head, filters), (found) => (found ? [{ id, ...found }] : [])),
  )
  const dirty = looks.flat().filter(({ unsaved }) => unsaved.length > 0)
  if (!dirty[0]) return looks.flat().reverse()
  return yield* new DirtyWorkspace({
    message: `nothing landed: the worktree of ${few(idsOf(dirty))} has work that is not on its branch; commit or discard it there`,
    missing: dirty.flatMap(({ id, unsaved }) =>
      unsaved.map((each) => `the changes in ${each}, on the branch of ${id}`),
    ),
    hint: command`task workspace show ${dirty[0].id}`,
  })
})

/** Makes a merge commit for each task that the branch lacks. Gives the last, and each task's. */
export const mergeAll = Effect.fnUntraced(function* ({ root, branch, tip }: Target, choice: Choice) {
  const identity = withVariables(yield* gitIdentityIn(root))
  const [squashed, heads] = [new Map(choice.squashed), byId(choice.chosen)]
  const merges = new Map<string, string>()
  let result = tip
  for (const task of choice.chosen) {
    yield* (yield* Feedback).progress(`merging ${task.id}`)
    const nearest = foundationsOf(choice.tasks, task, (id) => heads.has(id) || squashed.has(id))
    const squashedBeneath = nearest.flatMap((id) => squashed.get(id) ?? [])
    const tried = yield* tryMerge(root, result, task.head, squashedBeneath)
    if (tried.kind === "squashed") squashed.set(task.id, task.head)
    if (tried.kind === "new") {
      result = yield* identity(commitTree(root, tried.tree, [result, task.head], mergeMessage(task)))
      merges.set(task.id, result)
    }
    if (tried.kind !== "conflict") continue
    const isWithOthers = result !== tip && (yield* tryMerge(root, tip, task.head, squashedBeneath)).kind !== "conflict"
    const resolve = `run git merge ${shellQuote(branch)} in ${task.workspace ?? `a checkout of ${task.branch}`}, resolve and commit, and land it again`
    return yield* new MergeConflict({
      task: task.id,
      files: tried.conflicts,
      message: `nothing landed: ${task.id} conflicts in ${counted(tried.conflicts.length, "file")} with ${isWithOthers ? `another of these tasks; land the others, then ${resolve}` : `${branch}; ${resolve}`}`,
      missing: tried.conflicts.map((file) => `a clean merge of ${file}`),
      hint: choice.landingAllBut([task.id]) ?? command`task diff ${task.id}`,
    })
  }
  return { result, merges }
})
