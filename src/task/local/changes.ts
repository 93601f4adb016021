// Which files differ: between a worktree and its last commit, and between two commits.

import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { askGit, exists, git, pathsIn, sumOf, unique } from "../../platform/mod.ts"
import type { ChangedFile, Diffstat } from "../landing/diffstat.ts"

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

/** Compares two commits or trees, finds renamed files, and starts no program of the repository's. */
export const DIFF_TREES: ReadonlyArray<string> = ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"]

const STATUSES: Readonly<Record<string, ChangedFile["status"]>> = { A: "added", D: "deleted", R: "renamed" }

/** With `--raw --numstat -z`, git lists every file's status and names, and then every file's counts in the same order. */
const changedFilesIn = (printed: string): ReadonlyArray<ChangedFile> => {
  const fields = pathsIn(printed).toReversed()
  const named: Array<Pick<ChangedFile, "path" | "status" | "from">> = []
  while (fields.at(-1)?.startsWith(":")) {
    const status = STATUSES[fields.pop()?.split(" ")[4]?.[0] ?? ""] ?? "modified"
    const from = status === "renamed" ? { from: fields.pop() } : {}
    named.push({ path: fields.pop() ?? "", status, ...from })
  }
  return named.map((file) => {
    const [insertions = null, deletions = null] = (fields.pop() ?? "")
      .split("\t", 2)
      .map((count) => (count === "-" ? null : Number(count)))
    // Its counts are followed by both of its names.
    if (file.status === "renamed") fields.length -= 2
    return { ...file, insertions, deletions }
  })
}

/** The files that differ between two commits or trees, and their totals. */
export const changeBetween = Effect.fnUntraced(function* (cwd: string, from: string, to: string) {
  const files = changedFilesIn(yield* git(cwd, ...DIFF_TREES, "--raw", "--numstat", "-z", from, to, "--"))
  const diffstat: Diffstat = {
    files: files.length,
    insertions: sumOf(files, ({ insertions }) => insertions ?? 0),
    deletions: sumOf(files, ({ deletions }) => deletions ?? 0),
  }
  return { diffstat, files }
})
