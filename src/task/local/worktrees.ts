// Tasks' worktrees on this machine.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { ioFailed } from "../../contract/mod.ts"
import { askGit, commitOf, exists, GitRefused, git, Machine, printedLines, worktreesOf } from "../../platform/mod.ts"
import { callerRepository, findRepository, NotARepository } from "../../project/mod.ts"
import { uncommittedIn } from "./changes.ts"

/** The caller's repository, for a command that cannot do without one. */
export const repositoryHere = Effect.gen(function* () {
  const repository = yield* callerRepository
  return repository ?? (yield* new NotARepository({ message: `${(yield* Machine).cwd} is not in a git repository` }))
})

/** The git directory that the worktree at a path names. */
const gitDirAt = (path: string) =>
  Effect.map(
    findRepository(path),
    (found) => Option.getOrUndefined(Option.filter(found, ({ root }) => root === path))?.git_dir,
  )

/** A worktree names its repository by path, so a move of the repository leaves it naming one that is gone. */
const isStranded = Effect.fnUntraced(function* (path: string) {
  const gitDir = yield* gitDirAt(path)
  return gitDir !== undefined && !(yield* exists(gitDir))
})

/** Where a folder may be now, if it was in the repository or beside it and they moved together. */
const placesAfterMove = (path: string, root: string) =>
  Effect.map(Path, ({ join, dirname, sep }) => {
    const parts = path.split(sep)
    return parts.flatMap((_, at) => [root, dirname(root)].map((folder) => join(folder, ...parts.slice(at))))
  })

/**
 * Where a workspace is, if it is on this machine. Its path comes from the store, so it counts only if it is a worktree
 * of the caller's repository. One that a move has cut off from that repository is joined to it again.
 */
export const locateWorkspace = Effect.fnUntraced(function* (path: string) {
  const own = yield* callerRepository
  const isUsable = (folder: string) =>
    Effect.flatMap(gitDirAt(folder), (gitDir) =>
      gitDir === undefined || gitDir !== (own?.git_dir ?? gitDir) ? Effect.succeed(false) : exists(gitDir),
    )
  if (yield* isUsable(path)) return path
  if (!own) return undefined
  const known = yield* Effect.orElseSucceed(worktreesOf(own.root), () => [])
  if (!known.some((each) => each.path === path)) return undefined
  const places = (yield* exists(path)) ? [path] : yield* placesAfterMove(path, own.root)
  const stranded = Option.getOrUndefined(yield* Effect.findFirst(places, isStranded))
  if (stranded === undefined) return undefined
  yield* askGit(own.root, "worktree", "repair", ...(stranded === path ? [] : [stranded]))
  return (yield* isUsable(stranded)) ? stranded : undefined
})

export const createWorktree = Effect.fnUntraced(function* (
  root: string,
  path: string,
  branch: string,
  base: string | undefined,
) {
  const fs = yield* FileSystem
  const hasBranch = (yield* commitOf(root, `refs/heads/${branch}`)) !== null
  const start = hasBranch ? branch : yield* commitOf(root, base ?? "HEAD")
  if (start === null)
    return yield* new GitRefused({ message: `${base ?? "HEAD"} is not a commit, so no branch can start from it` })
  const isEmpty = Effect.match(fs.readDirectory(path), {
    onFailure: () => false,
    onSuccess: ({ length }) => length === 0,
  })
  if ((yield* exists(path)) && !(yield* isEmpty)) {
    return yield* new GitRefused({
      message: `${path} is in the way: it is no worktree of this repository on ${branch}; move it, or give --path`,
    })
  }
  yield* Effect.mapError(
    fs.makeDirectory((yield* Path).dirname(path), { recursive: true, mode: 0o700 }),
    ioFailed(`create ${path}`),
  )
  yield* git(root, "worktree", "add", ...(hasBranch ? [] : ["-b", branch]), "--", path, start)
  return yield* Effect.mapError(fs.realPath(path), ioFailed(`read ${path}`))
})

/** What removing a worktree would lose: changed and untracked files, and commits that no branch holds. */
export const unsavedIn = Effect.fnUntraced(function* (path: string) {
  const loose = yield* askGit(path, "rev-list", "HEAD", "--not", "--branches", "--tags", "--remotes")
  return [...(yield* uncommittedIn(path)), ...printedLines(loose).map((commit) => `commit ${commit}`)]
})
