// Runs verify commands on the merged result, in a worktree of its own.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { askGit, deletePath, git, namesInFolder, type Program, realFolder } from "../../platform/mod.ts"
import { type GitProgram, withGuardedGit } from "../local/guarded-git.ts"
import { runVerify } from "../local/verify.ts"

const OUTPUT_QUOTED = 1000

/** Removes the worktrees in `folder`, also any that a killed landing left. */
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
  // A new name each time, since a check that outlived a killed landing may still write to the last.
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

/** Gives how a command failed, with the end of its output, or nothing if it passed. */
export const runCheck = Effect.fnUntraced(function* (place: Pick<Program, "cwd" | "env">, command: string) {
  const { exit_code, output } = yield* runVerify(place, command, "checking the merged result")
  if (exit_code === 0) return undefined
  const outcome = exit_code === null ? "timed out" : `failed with exit code ${exit_code}`
  return `${command} ${outcome}\n${output.trim().slice(-OUTPUT_QUOTED)}`.trim()
})
