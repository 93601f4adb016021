// What a worktree holds that its last commit does not.

import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { askGit, exists, git, unique } from "../../platform/mod.ts"

/** Git prints these as they are, where it would quote an unusual name in a line. */
export const pathsIn = (printed: string): ReadonlyArray<string> => printed.split("\0").filter(Boolean)

const statusOf = (cwd: string, ...flags: ReadonlyArray<string>) =>
  Effect.map(git(cwd, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", ...flags), pathsIn)

/** Filtered by git's own shell, since the whole list of a large repository could pass the limit on what git may print. */
const LIST_OVERLOOKED = "alias.overlooked=!git -c core.quotePath=false ls-files -v -s | grep -v '^H'"

/** Edited files that are marked `--assume-unchanged` or `--skip-worktree`, which `git status` passes over. */
const overlookedIn = Effect.fnUntraced(function* (cwd: string) {
  const { join } = yield* Path
  const listed = (yield* askGit(cwd, "-c", LIST_OVERLOOKED, "overlooked")) ?? ""

  const edited: Array<string> = []
  for (const [, id, file = ""] of listed.matchAll(/^\w 100\d+ (\w+) 0\t(.+)$/gm)) {
    // A sparse checkout marks the files that it leaves out.
    if ((yield* exists(join(cwd, file))) && (yield* askGit(cwd, "hash-object", "--", file)) !== id) edited.push(file)
  }
  return edited
})

/** The files that differ from the last commit, untracked ones included, whatever git's settings would hide. */
export const uncommittedIn = (cwd: string, { entersSubmodules = true } = {}) =>
  Effect.zipWith(
    statusOf(cwd, "--untracked-files=all", `--ignore-submodules=${entersSubmodules ? "none" : "dirty"}`),
    overlookedIn(cwd),
    (entries, overlooked) => unique([...entries.map((entry) => entry.slice(3)), ...overlooked]),
  )

/** What git ignores. A folder that is ignored as a whole is named once. */
export const ignoredIn = (cwd: string) =>
  Effect.map(statusOf(cwd, "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all"), (entries) =>
    entries.filter((entry) => entry.startsWith("!!")).map((entry) => entry.slice(3)),
  )
