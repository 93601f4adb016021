// A task's worktree: made on the work that it depends on, and committed when the agent leaves.
// No git hook runs, since an agent can edit those that are kept among its files.
import * as Effect from "effect/Effect"
import {
  askGit,
  commitOf,
  currentBranch,
  GitRefused,
  git,
  gitIdentityIn,
  gitWith,
  oneLine,
  withoutHooks,
} from "../../../platform/mod.ts"
import {
  baseOf,
  branchesBeneath,
  branchOf,
  bringPackages,
  changeBetween,
  ignoredIn,
  MergeConflict,
  TaskService,
  type TaskView,
} from "../../../task/mod.ts"
import type { PlannedTask, Progress } from "../records.ts"
import type { Shift } from "./spending.ts"

export type Place = NonNullable<Progress["place"]>

const committing = Effect.fnUntraced(function* (workspace: string, ...args: ReadonlyArray<string>) {
  // Nobody is there to give a signing key.
  return yield* gitWith(yield* gitIdentityIn(workspace), workspace, "-c", "commit.gpgSign=false", ...args)
})

const mergeIn = (
  task: string,
  workspace: string,
  { branch, head }: { readonly branch: string; readonly head: string },
) =>
  committing(workspace, "merge", "--no-edit", "--ff", "--message", `Merge ${branch}`, head).pipe(
    Effect.catchTag("git_refused", (error) =>
      Effect.gen(function* () {
        const files = yield* askGit(workspace, "diff", "--name-only", "--diff-filter=U")
        yield* askGit(workspace, "merge", "--abort")
        return yield* files
          ? new MergeConflict({
              task,
              files: files.split("\n"),
              message: `${branch}, which it depends on, conflicts with the rest in ${oneLine(files)}; merge it in ${workspace}`,
            })
          : error
      }),
    ),
  )

/** `oneAtATime` is for adding the worktree, since git reads the half-made ones of others. */
export const prepareWorktree = Effect.fnUntraced(function* (
  shift: Shift,
  { id }: PlannedTask,
  oneAtATime: Effect.Semaphore,
) {
  const { base, root } = shift.run.plan
  const task = yield* oneAtATime.withPermits(1)(TaskService.workspaceAdd({ id, base }))
  const workspace = yield* Effect.orDie(Effect.fromNullable(task.workspace))
  const [branch, tip] = [branchOf(task), (yield* commitOf(workspace, "HEAD")) ?? base]
  const beneath = yield* branchesBeneath(root, id, tip)
  for (const each of beneath) yield* mergeIn(id, workspace, each)
  shift.ignored ??= yield* ignoredIn(root)
  yield* bringPackages(workspace, [{ folder: root, ignored: shift.ignored }])
  const head = beneath.length === 0 ? tip : ((yield* commitOf(workspace, "HEAD")) ?? tip)
  // What an earlier run left on the branch is the task's own change too.
  const from =
    tip === base
      ? head
      : yield* baseOf(
          root,
          { branch, head },
          beneath.map((each) => each.head),
        )
  const place: Place = { workspace, branch, from }
  return place
}, withoutHooks)

/** An agent may make a branch of its own. The task's follows it, unless that would drop a commit. */
const returnToBranch = Effect.fnUntraced(function* ({ workspace, branch }: Place) {
  if ((yield* currentBranch(workspace)) === branch) return
  if ((yield* askGit(workspace, "merge-base", "--is-ancestor", `refs/heads/${branch}`, "HEAD")) === null)
    return yield* new GitRefused({ message: `the agent left the branch ${branch}; its files are in ${workspace}` })
  yield* git(workspace, "checkout", "--quiet", "-B", branch)
})

/** Commits whatever the agent left, and gives the branch's commit. */
export const commitWork = Effect.fnUntraced(function* (place: Place, { id, title }: TaskView) {
  const { workspace } = place
  yield* returnToBranch(place)
  yield* git(workspace, "add", "--all")
  const staged = yield* git(workspace, "diff", "--cached", "--name-only")
  if (staged !== "") yield* committing(workspace, "commit", "--quiet", "--message", `${oneLine(title)} (${id})`)
  return yield* commitOf(workspace, "HEAD")
}, withoutHooks)

/** What a task has changed since its work began. A file that was renamed is there under both of its names. */
export const changesIn = Effect.fnUntraced(function* ({ workspace, from }: Place) {
  const { files, diffstat } = yield* changeBetween(workspace, from, "HEAD")
  return { files: files.flatMap(({ path, from }) => (from === undefined ? [path] : [from, path])), diffstat }
}, withoutHooks)
