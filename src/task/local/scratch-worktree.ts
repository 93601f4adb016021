// A worktree that holds one commit and nothing else, for verify commands to run in.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import {
  askGit,
  deletePath,
  type GitProgram,
  git,
  namesInFolder,
  realFolder,
  withGuardedGit,
} from "../../platform/mod.ts"

/** Removes the worktrees in `folder`, also any that a killed process left. */
export const clearScratch = Effect.fnUntraced(function* (root: string, folder: string) {
  for (const name of yield* namesInFolder(folder)) {
    const path = (yield* Path).join(folder, name)
    // Twice, since git keeps a worktree locked while it makes it.
    const forget = askGit(root, "worktree", "remove", "--force", "--force", "--", path)
    if ((yield* forget) === null) yield* Effect.zipRight(Effect.ignore(deletePath(path)), forget)
  }
})

/** A worktree at a commit, for as long as the scope lasts. */
export const scratchWorktree = Effect.fnUntraced(function* (
  root: string,
  folder: string,
  commit: string,
  filters: ReadonlyArray<GitProgram>,
) {
  const fs = yield* FileSystem
  yield* Effect.addFinalizer(() => clearScratch(root, folder))
  // A new name each time, since a check that outlived a killed process may still write to the last.
  const path = yield* fs
    .makeDirectory(folder, { recursive: true, mode: 0o700 })
    .pipe(
      Effect.zipRight(fs.makeTempDirectory({ directory: folder, prefix: "merged-" })),
      Effect.flatMap(realFolder),
      Effect.mapError(ioFailed(`create ${folder}`)),
    )
  yield* withGuardedGit(root, filters, git(root, "worktree", "add", "--no-checkout", "--detach", "--", path, commit))
  yield* withGuardedGit(path, filters, git(path, "reset", "--hard", "--quiet"))
  return path
})
