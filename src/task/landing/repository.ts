// What landing asks of the caller's repository.

import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { command } from "../../contract/mod.ts"
import { commitOf, GitRefused, git, gitVerdict, NAMES_AT_ONCE, pathsIn, worktreesOf } from "../../platform/mod.ts"
import { BranchNotFound } from "../errors.ts"
import { uncommittedIn } from "../local/changes.ts"
import { repositoryHere } from "../local/worktrees.ts"
import type { Surveyed } from "./steps.ts"

/** The user's checkout: the caller's worktree, unless that is a task's, and then the repository's main one. */
export const checkoutBeside = Effect.fnUntraced(function* (workspaces: ReadonlyArray<string>) {
  const { root } = yield* repositoryHere
  return workspaces.includes(root) ? ((yield* worktreesOf(root))[0]?.path ?? root) : root
})

/** By name, the last commits of those of some branches that exist and pass git's `filters`. */
export const branchHeads = Effect.fnUntraced(function* (
  root: string,
  branches: ReadonlyArray<string>,
  ...filters: ReadonlyArray<string>
) {
  const heads = new Map<string, string>()
  for (const some of Arr.chunksOf(branches, NAMES_AT_ONCE)) {
    const refs = some.map((branch) => `refs/heads/${branch}`)
    const listed = yield* git(root, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", ...filters, ...refs)
    for (const [, commit = "", name = ""] of listed.matchAll(/^(\w+) (.+)$/gm)) heads.set(name, commit)
  }
  return heads
})

/** By id, each task's last commit: that of its branch, or the one that landed if the branch has been deleted. */
export const taskHeads = Effect.fnUntraced(function* (root: string, tasks: ReadonlyArray<Surveyed>) {
  const ofBranch = yield* branchHeads(
    root,
    tasks.map(({ branch }) => branch),
  )
  const heads = new Map<string, string>()
  for (const { id, branch, landed_commit } of tasks) {
    const head = ofBranch.get(branch) ?? (landed_commit && (yield* commitOf(root, landed_commit)))
    if (head) heads.set(id, head)
  }
  return heads
})

export const noBranch = ({ id, branch, workspace }: Surveyed): BranchNotFound =>
  new BranchNotFound({
    task: id,
    message: `this repository has no branch ${branch}, which would hold the work of ${id}`,
    hint: workspace === null ? command`task show ${id}` : command`task workspace show ${id}`,
  })

export const isAncestor = (root: string, commit: string, of: string) =>
  Effect.map(git(root, "rev-list", "--max-count=1", commit, `^${of}`, "--"), (beyond) => beyond === "")

export const treeOf = (root: string, commit: string) => git(root, "rev-parse", `${commit}^{tree}`)

/** A submodule has settings of its own, which could name a program, so git is not run in one. */
export const uncommittedAt = (folder: string) => uncommittedIn(folder, { entersSubmodules: false })

/** Merges two commits without any worktree. The tree holds conflict markers unless the merge `isClean`. */
export const mergeTrees = (root: string, ours: string, theirs: string) =>
  gitVerdict(root, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs).pipe(
    Effect.map(({ isYes, printed }) => {
      const [tree = "", ...conflicts] = pathsIn(printed)
      return { isClean: isYes, tree, conflicts }
    }),
    Effect.mapError((error) =>
      error.message.includes("usage: git merge-tree")
        ? new GitRefused({ message: "merging away from your checkout needs git 2.38 or later" })
        : error,
    ),
  )

export const commitTree = (root: string, tree: string, parents: ReadonlyArray<string>, message: string) =>
  git(root, "commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), "-m", message, tree)
