// The branch that tasks land on, and the checkout that has it.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { diskFull } from "../../contract/mod.ts"
import { askGit, commitOf, counted, git, gitWith, NAMES_AT_ONCE, pathsIn } from "../../platform/mod.ts"
import { DirtyCheckout, NoTarget } from "../errors.ts"
import { ignoredIn } from "../local/changes.ts"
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

/** Refuses if moving to `commit` would write over a file that git does not have. */
export const requireClearWay = Effect.fnUntraced(function* ({ root, tip }: Target, commit: string, again: string) {
  const changed = new Set(pathsIn(yield* git(root, "diff-tree", "-r", "--name-only", "-z", tip, commit)))
  const ignored = yield* ignoredIn(root)
  const inTheWay = [...(yield* uncommittedAt(root)), ...ignored].filter((file) => changed.has(file))
  if (inTheWay.length === 0) return { changed, ignored }
  return yield* new DirtyCheckout({
    message: `nothing landed: it would overwrite ${counted(inTheWay.length, "uncommitted file")} in ${root}; commit, stash or move what is listed, then try again`,
    missing: inTheWay.map((file) => `a commit or stash of ${file}`),
    hint: again,
  })
})

/** What git says when it has turned back before writing any file. */
const TURNED_BACK = /would be (overwritten|removed)|would lose|not uptodate|index\.lock': File exists/

/** Git leaves the files that it has written if the disk then fills, or the branch cannot be moved. */
const putBack = Effect.fnUntraced(function* ({ root, tip }: Target, commit: string, changed: ReadonlySet<string>) {
  if ((yield* commitOf(root, "HEAD")) !== tip) return
  yield* askGit(root, "read-tree", "-m", "-u", commit, tip)
  const written = (yield* uncommittedAt(root)).filter((file) => changed.has(file))
  const [fs, { join }] = [yield* FileSystem, yield* Path]
  for (const file of written) yield* Effect.ignore(fs.remove(join(root, file)))
  for (const some of Arr.chunksOf(written, NAMES_AT_ONCE))
    yield* askGit(root, "checkout-index", "--quiet", "--", ...some)
}, Effect.ignore)

/** One git command moves the files, the index and the branch, and finishes even if Orlop is stopped. */
export const fastForward = Effect.fnUntraced(function* (target: Target, commit: string, again: string) {
  const { root, branch } = target
  // Asked anew, so that whatever differs in these files after a failure is git's doing and not the user's.
  const { changed } = yield* requireClearWay(target, commit, again)
  const flags = ["--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"]
  yield* gitWith({ LC_ALL: "C" }, root, "-c", `branch.${branch}.mergeOptions=`, "merge", ...flags, commit).pipe(
    Effect.tapError(({ message }) => (TURNED_BACK.test(message) ? Effect.void : putBack(target, commit, changed))),
    Effect.uninterruptible,
    Effect.mapError((error) => {
      if (error._tag !== "git_refused") return error
      const message = `nothing landed: git would not update ${root}`
      // Git gives no cause when it has made a file and cannot fill it, which is what a full disk does.
      if (/unable to write (file|new.index)/.test(error.message)) return diskFull(message)
      return new DirtyCheckout({
        message: `${message}: ${error.message.replace(/^git .*? failed: /, "")}`,
        hint: again,
      })
    }),
  )
})
