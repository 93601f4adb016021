// Builds the merged result as commits that no branch holds yet. No worktree is touched.

import * as Effect from "effect/Effect"
import {
  git,
  NAMES_AT_ONCE,
  ORLOP_IDENTITY,
  oneLine,
  pathsIn,
  printedLines,
  withVariables,
} from "../../platform/mod.ts"
import { commitTree, isAncestor, mergeTrees, treeOf } from "./repository.ts"
import type { Surveyed } from "./steps.ts"

/** How many commits are tried in the search for the one that squashed a branch. */
const SQUASHES_TRIED = 30

/** Whether some commit of `tip` held all of `head`'s change, though its lines may have been changed again since. */
const wasSquashed = Effect.fnUntraced(function* (root: string, tip: string, head: string) {
  const fork = yield* git(root, "merge-base", tip, head)
  const files = pathsIn(yield* git(root, "diff-tree", "-r", "--name-only", "-z", fork, head)).slice(-NAMES_AT_ONCE)
  const touching = yield* git(root, "--literal-pathspecs", "rev-list", `${head}..${tip}`, "--", ...files)
  return yield* Effect.exists(printedLines(touching).slice(-SQUASHES_TRIED), (commit) =>
    Effect.zipWith(
      mergeTrees(root, commit, head),
      treeOf(root, commit),
      ({ isClean, tree }, own) => isClean && tree === own,
    ),
  )
})

/** What merging `head` into `tip` comes to. `squashed` are commits whose change `tip` has without having them. */
export const tryMerge = Effect.fnUntraced(function* (
  root: string,
  tip: string,
  head: string,
  squashed: ReadonlyArray<string> = [],
) {
  if (yield* isAncestor(root, head, tip)) return { kind: "merged" } as const
  const before = yield* treeOf(root, tip)
  // Git is told that it has them, or a dependant's edits to their lines would be conflicts.
  const ours =
    squashed.length === 0
      ? tip
      : yield* withVariables(ORLOP_IDENTITY)(commitTree(root, before, [tip, ...squashed], "Squashed"))
  const { isClean, tree, conflicts } = yield* mergeTrees(root, ours, head)
  if (isClean) return tree === before ? ({ kind: "squashed" } as const) : ({ kind: "new", tree } as const)
  return (yield* wasSquashed(root, tip, head))
    ? ({ kind: "squashed" } as const)
    : ({ kind: "conflict", conflicts } as const)
})

export const mergeMessage = ({ id, title }: Surveyed): string => `Merge ${id}: ${oneLine(title)}`
