// What naming a folder means for sessions: a repository's worktrees count as the repository, wherever they are or were.

import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import {
  folderKey,
  foldersUpFrom,
  groupBy,
  isAbsoluteFolder,
  isInFolder,
  realFolder,
  unique,
} from "../../platform/mod.ts"
import { noteCheckout } from "../../project/mod.ts"
import { type Checkout, repositoryFinder } from "../rules/places/known.ts"
import { rootOf } from "../rules/places/naming.ts"
import { strayAt } from "../rules/places/strays.ts"
import { gatherEvidence, isOnDisk, localLinks, repositoryAbove } from "./evidence.ts"

export interface Started {
  readonly cwd: string | null
  /** Its repository, if it has been placed. */
  readonly git_dir?: string | null
  readonly remote?: string | null
}

/** The repositories that hold the folders. They are noted, so that their removed worktrees are looked for. */
export const noteFolders = Effect.fnUntraced(function* (folders: ReadonlyArray<string>) {
  const found = yield* Effect.forEach(yield* Effect.filter(folders, isOnDisk), noteCheckout)
  return found.flatMap(Option.toArray)
})

/** The checkouts that a folder is in, the nearest first. */
const checkoutsAbove = Effect.fnUntraced(function* (folder: string) {
  const { dirname } = yield* Path
  const checkouts: Array<Checkout> = []
  for (let found = yield* repositoryAbove(folder); found; ) {
    checkouts.push(found)
    const parent: string = dirname(found.root)
    found = parent === found.root ? undefined : yield* repositoryAbove(parent)
  }
  return checkouts
})

/** Where a folder of a worktree is in the main checkout. */
const inMainCheckout = (folder: string, { root, git_dir }: Checkout): string =>
  rootOf(git_dir) + folderKey(folder).slice(folderKey(root).length)

/**
 * The sessions that started in or under any of the folders, or in the same part of another worktree, however either is
 * spelled. A worktree that is named stands only for itself, and so does a clone.
 */
export const startedWithin = Effect.fnUntraced(function* <A extends Started>(
  folders: ReadonlyArray<string>,
  sessions: ReadonlyArray<A>,
) {
  const named = [...folders, ...(yield* Effect.forEach(folders, realFolder))]
  const isNamed = (path: string) => named.some((folder) => isInFolder(path, folder))
  const cwds = unique(sessions.flatMap(({ cwd }) => (cwd !== null && isAbsoluteFolder(cwd) ? cwd : [])))
  if (cwds.length === 0) return []
  const reals = yield* Effect.forEach(cwds, realFolder)
  const repositories = yield* noteFolders(folders)
  const evidence = yield* gatherEvidence(reals.map(strayAt), repositories, yield* localLinks)
  const find = repositoryFinder(evidence)
  const checkoutsOf = groupBy(evidence.checkouts, ({ git_dir, root }) => `${git_dir}\n${folderKey(root)}`)

  const within = new Set<string>()
  for (const [at, cwd] of cwds.entries()) {
    const real = reals[at] ?? cwd
    const above = yield* checkoutsAbove(real)
    const known = (yield* isOnDisk(real)) ? undefined : find(strayAt(real), above[0])
    const gone = (known ? foldersUpFrom(folderKey(real)) : [])
      .flatMap((root) => checkoutsOf.get(`${known?.git_dir}\n${root}`) ?? [])
      .toSorted((a, b) => b.root.length - a.root.length)
    const checkouts = [...above, ...(known ? [gone[0] ?? { ...known, root: real }] : [])]
    if ([cwd, real, ...checkouts.map((checkout) => inMainCheckout(real, checkout))].some(isNamed)) within.add(cwd)
  }

  // A repository that has moved has its earlier sessions under a git directory that is no longer there.
  const remotes = repositories.flatMap(({ git_dir, remote }) => (isNamed(git_dir) && remote) || [])
  return yield* Effect.filter(sessions, ({ cwd, git_dir, remote }) => {
    if (within.has(cwd ?? "") || (git_dir && isNamed(git_dir))) return Effect.succeed(true)
    return git_dir && remotes.includes(remote ?? "") ? Effect.negate(isOnDisk(git_dir)) : Effect.succeed(false)
  })
})
