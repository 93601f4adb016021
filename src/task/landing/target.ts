// The branch that tasks land on, and the checkout that has it.

import * as Effect from "effect/Effect"
import { askGit, commitOf, counted, git } from "../../platform/mod.ts"
import { DirtyCheckout, NoTarget } from "../errors.ts"
import { ignoredIn, pathsIn } from "../local/changes.ts"
import { uncommittedAt } from "./repository.ts"

export interface Target {
  readonly root: string
  readonly branch: string
  readonly tip: string
}

const UNDER_WAY = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" }

export const targetIn = Effect.fnUntraced(function* (root: string) {
  const refuse = (why: string) => new NoTarget({ message: `nothing landed: ${root} ${why}` })
  if ((yield* askGit(root, "rev-parse", "--is-inside-work-tree")) !== "true")
    return yield* refuse("has no files checked out; run this in the worktree of the branch to land on")
  const branch = (yield* askGit(root, "symbolic-ref", "--quiet", "HEAD"))?.replace(/^refs\/heads\//, "")
  if (branch === undefined) return yield* refuse("is on no branch; git switch to the one that the tasks should land on")
  const tip = yield* commitOf(root, "HEAD")
  if (tip === null) return yield* refuse(`is on ${branch}, which has no commit yet`)
  for (const [ref, name] of Object.entries(UNDER_WAY))
    if (yield* commitOf(root, ref)) return yield* refuse(`is in the middle of a ${name}; finish or abort that first`)
  return { root, branch, tip } satisfies Target
})

/** Refuses if moving to `commit` would write over a file that git does not have. Gives the ignored files. */
export const requireClearWay = Effect.fnUntraced(function* ({ root, tip }: Target, commit: string, again: string) {
  const changed = new Set(pathsIn(yield* git(root, "diff-tree", "-r", "--name-only", "-z", tip, commit)))
  const ignored = yield* ignoredIn(root)
  const inTheWay = [...(yield* uncommittedAt(root)), ...ignored].filter((file) => changed.has(file))
  if (inTheWay.length === 0) return ignored
  return yield* new DirtyCheckout({
    message: `nothing landed: it would overwrite ${counted(inTheWay.length, "uncommitted file")} in ${root}; commit, stash or move what is listed, then try again`,
    missing: inTheWay,
    hint: again,
  })
})

/** One git command moves the files, the index and the branch, and finishes even if Orlop is stopped. */
export const fastForward = ({ root, branch, tip }: Target, commit: string, again: string) => {
  const settings = ["-c", `branch.${branch}.mergeOptions=`]
  const flags = ["--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"]
  // Git writes the files first, and leaves them if it then cannot move the branch.
  const putBack = Effect.gen(function* () {
    if ((yield* commitOf(root, "HEAD")) === tip) yield* askGit(root, "read-tree", "-m", "-u", commit, tip)
  })
  return git(root, ...settings, "merge", ...flags, commit).pipe(
    Effect.tapError(() => putBack),
    Effect.uninterruptible,
    Effect.catchTag("git_refused", ({ message }) =>
      Effect.fail(
        new DirtyCheckout({
          message: `nothing landed: git would not update ${root}`,
          missing: [message.replace(/^git .*? failed: /, "")],
          hint: again,
        }),
      ),
    ),
  )
}
