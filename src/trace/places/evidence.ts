// Gathers, from this machine, what is known of the folders that repositories have had.

import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { exists, groupBy, Machine, realFolder, unique } from "../../platform/mod.ts"
import type { Projects } from "../../project/mod.ts"
import { findRepository, type Link, notedCheckouts } from "../../project/mod.ts"
import type { Store } from "../../store/mod.ts"
import { onOwnStore } from "../../store/mod.ts"
import type { Checkout, Evidence } from "../rules/places/known.ts"
import { isTrunk, lastName, originOf, rootOf, workspacesFolderOf } from "../rules/places/naming.ts"
import type { Stray } from "../rules/places/strays.ts"
import { knownLinks } from "../storage/selection.ts"
import { type GitRecords, readGitRecords } from "./git-records.ts"

export const localLinks: Effect.Effect<ReadonlyArray<Link>, never, Projects | Store> = onOwnStore(knownLinks())

export const isOnDisk = (path: string): Effect.Effect<boolean, never, FileSystem | Path> =>
  Effect.flatMap(Path, ({ isAbsolute }) => (isAbsolute(path) ? exists(path) : Effect.succeed(false)))

/** The repository that a path leads into, whether or not its end exists. */
export const repositoryAbove = Effect.fnUntraced(function* (folder: string) {
  return (yield* Path).isAbsolute(folder) ? Option.getOrUndefined(yield* findRepository(folder)) : undefined
})

/** `seen` are the folders that sessions are known to have been in a repository in. */
export const gatherEvidence = Effect.fnUntraced(function* (
  strays: ReadonlyArray<Stray>,
  seen: ReadonlyArray<Checkout>,
  links: ReadonlyArray<Link>,
) {
  const { userHome } = yield* Machine
  const checkouts: Array<Checkout> = [...seen, ...(yield* notedCheckouts)]
  for (const { git_dir, remote } of links)
    if (git_dir !== null && (yield* isOnDisk(git_dir))) checkouts.push({ root: rootOf(git_dir), git_dir, remote })
  for (const origin of unique(strays.flatMap(({ folder }) => originOf(folder, userHome) ?? []))) {
    const found = yield* repositoryAbove(origin)
    if (found) checkouts.push(found)
  }
  const byProject = groupBy(links, ({ project_id }) => project_id)
  for (const root of unique(strays.flatMap(({ folder }) => workspacesFolderOf(folder) ?? []))) {
    // Any one of a project's repositories keeps the session in that project.
    const link = byProject.get(lastName(root))?.find(({ git_dir }) => git_dir !== null)
    if (link?.git_dir) checkouts.push({ root, git_dir: link.git_dir, remote: link.remote })
  }

  const wanted = {
    branches: new Set(strays.flatMap(({ branches }) => branches).filter((branch) => !isTrunk(branch))),
    commitStarts: new Set(strays.flatMap(({ commits }) => commits.map((hash) => hash.slice(0, 2)))),
  }
  const records = new Map<string, GitRecords>()
  for (const repository of new Map(checkouts.map((each) => [each.git_dir, each])).values()) {
    if (!(yield* isOnDisk(repository.git_dir))) continue
    const found = yield* readGitRecords(repository.git_dir, wanted)
    records.set(repository.git_dir, found)
    for (const folder of [rootOf(repository.git_dir), ...found.worktrees])
      checkouts.push({ ...repository, root: yield* realFolder(folder) })
  }
  return { userHome, checkouts, records } satisfies Evidence
})
