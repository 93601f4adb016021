// The files in a worktree that git ignores.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Feedback, ioFailed } from "../../contract/mod.ts"
import { askGit, deletePath, exists, isUnder, Machine, oneLine, realFolder, Shell } from "../../platform/mod.ts"
import { ignoredIn } from "./changes.ts"

/** A worktree, and what git ignores in it. */
export interface Source {
  readonly folder: string
  readonly ignored: ReadonlyArray<string>
}

/** Installed packages that work from a copy. A Python environment does not: it would load the original's code. */
const isPackages = (path: string): boolean => /(^|\/)(node_modules|vendor|Pods)\/?$/.test(path)

const isCache = (path: string): boolean =>
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache)(\/|$)|\.(pyc|tsbuildinfo|DS_Store)$/.test(path)

/** What a tool makes again by itself, so that nobody's work is lost with it. */
export const isReplaceable = (path: string): boolean => isCache(path) || /(^|\/)(node_modules|\.venv)(\/|$)/.test(path)

/**
 * Gives a worktree the installed packages of the first source that has them, and names the ignored files that it still
 * lacks, caches aside. They are copied: through a link, a check could change the original, or load the original's code.
 */
export const bringPackages = Effect.fnUntraced(function* (worktree: string, sources: ReadonlyArray<Source>) {
  const { dirname, join, resolve } = yield* Path
  const [{ env }, shell, fs] = [yield* Machine, yield* Shell, yield* FileSystem]
  // A copy that is cut short must not pass for a whole one.
  const partial = `${worktree}.copying`
  const lacking = new Set<string>()
  for (const { folder, ignored } of sources)
    for (const name of ignored) {
      const copy = resolve(worktree, name)
      if (yield* exists(copy)) continue
      lacking.add(name)
      const above = yield* realFolder(dirname(copy))
      if (!isPackages(name) || !isUnder(above, worktree) || !(yield* exists(above))) continue
      // What is not ignored there would be committed.
      if ((yield* askGit(worktree, "check-ignore", "--", name)) === null) continue
      yield* (yield* Feedback).progress(`copying ${oneLine(name)}`)
      yield* deletePath(partial)
      const command = ["cp", "-RPp", yield* realFolder(join(folder, name)), partial]
      const copied = yield* Effect.option(shell.run({ command, cwd: worktree, env, limit: "30 minutes" }))
      if (Option.isSome(copied) && copied.value.exitCode === 0) {
        yield* Effect.mapError(fs.rename(partial, copy), ioFailed(`create ${copy}`))
        lacking.delete(name)
      } else yield* deletePath(partial)
    }
  return [...lacking].filter((name) => !isCache(name))
})

/** As `bringPackages`, from one other worktree. */
export const bringPackagesFrom = (folder: string, worktree: string) =>
  Effect.flatMap(ignoredIn(folder), (ignored) => bringPackages(worktree, [{ folder, ignored }]))
