// Runs verify commands on the merged result, in a worktree of its own.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Feedback, ioFailed } from "../../contract/mod.ts"
import {
  askGit,
  deletePath,
  exists,
  git,
  isUnder,
  loadRedact,
  Machine,
  namesInFolder,
  oneLine,
  type Program,
  parseDuration,
  realFolder,
  Shell,
  stripControls,
} from "../../platform/mod.ts"
import { Settings } from "../../project/mod.ts"
import { type GitProgram, withGuardedGit } from "../local/guarded-git.ts"
import { verifyTimeout } from "../settings.ts"
import { isPackages } from "./ignored.ts"

const OUTPUT_QUOTED = 1000

/** A worktree, and what git ignores in it. */
export interface Source {
  readonly folder: string
  readonly ignored: ReadonlyArray<string>
}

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

/**
 * Gives a worktree the installed packages of the first source that has them, and names the ignored files that it still
 * lacks. They are copied: through a link, a check could change the original, or load the original's code.
 */
export const bringPackages = Effect.fnUntraced(function* (scratch: string, sources: ReadonlyArray<Source>) {
  const { dirname, join, resolve } = yield* Path
  const [{ env }, shell] = [yield* Machine, yield* Shell]
  const lacking = new Set<string>()
  for (const { folder, ignored } of sources)
    for (const name of ignored) {
      const copy = resolve(scratch, name)
      if (yield* exists(copy)) continue
      lacking.add(name)
      const above = yield* realFolder(dirname(copy))
      if (!isPackages(name) || !isUnder(above, scratch) || !(yield* exists(above))) continue
      yield* (yield* Feedback).progress(`copying ${oneLine(name)}`)
      const command = ["cp", "-RPp", yield* realFolder(join(folder, name)), copy]
      const copied = yield* Effect.option(shell.run({ command, cwd: scratch, env, limit: "30 minutes" }))
      if (Option.isSome(copied) && copied.value.exitCode === 0) lacking.delete(name)
      else yield* deletePath(copy)
    }
  return [...lacking]
})

/** Gives how a command failed, with the end of its output, or nothing if it passed. */
export const runCheck = Effect.fnUntraced(function* ({ cwd, env }: Pick<Program, "cwd" | "env">, command: string) {
  const limit = yield* Effect.orDie(parseDuration(yield* (yield* Settings).get(verifyTimeout)))
  const redact = yield* loadRedact
  yield* (yield* Feedback).progress(`checking the merged result: ${oneLine(redact(command))}`)
  const { exitCode, output } = yield* (yield* Shell).run({ command: ["sh", "-c", command], cwd, env, limit })
  if (exitCode === 0) return undefined
  const outcome = exitCode === null ? "timed out" : `failed with exit code ${exitCode}`
  // Cut last: half of a secret would no longer be recognised.
  return `${command} ${outcome}\n${redact(stripControls(output)).trim().slice(-OUTPUT_QUOTED)}`.trim()
})
