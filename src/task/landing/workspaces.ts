// A task's worktree before and after it lands.

import * as Effect from "effect/Effect"
import {
  askGit,
  commitOf,
  deletePath,
  exists,
  type GitProgram,
  git,
  isUnder,
  Machine,
  realFolder,
  withGuardedGit,
} from "../../platform/mod.ts"
import { ignoredIn } from "../local/changes.ts"
import { isReplaceable } from "../local/ignored.ts"
import { locateWorkspace } from "../local/worktrees.ts"
import { few } from "../text/task.ts"
import { uncommittedAt } from "./repository.ts"

/** What a task's worktree holds that its branch, at `head`, does not. It gives nothing if there is no such worktree. */
export const inspectWorkspace = Effect.fnUntraced(function* (
  stored: string | null,
  head: string,
  filters: ReadonlyArray<GitProgram>,
) {
  const folder = stored === null ? undefined : yield* locateWorkspace(stored)
  if (folder === undefined) return undefined
  const look = Effect.all([commitOf(folder, "HEAD"), uncommittedAt(folder), ignoredIn(folder)], { concurrency: 3 })
  const [at, uncommitted, ignored] = yield* withGuardedGit(folder, filters, look)
  const elsewhere = at === head ? [] : [`commit ${at?.slice(0, 10)} is checked out, and not the task's branch`]
  return { folder, unsaved: [...elsewhere, ...uncommitted], ignored }
})

/** A worktree is renamed before it is deleted, so that a kill never leaves half of one under the task's name. */
const renamedForDeletion = (folder: string): string => `${folder}.orlop-landed`

const forget = (root: string, folder: string) => askGit(root, "worktree", "remove", "--force", "--", folder)

/** Removes a landed task's worktree, unless something would be lost with it. Gives the reason if it is kept. */
export const removeWorkspace = Effect.fnUntraced(
  function* (
    root: string,
    { workspace, head }: { readonly workspace: string; readonly head: string },
    options: { readonly filters: ReadonlyArray<GitProgram>; readonly discardsIgnored: boolean },
  ) {
    const found = yield* inspectWorkspace(workspace, head, options.filters)
    if (!found) {
      if (yield* exists(workspace)) return "it is no worktree of this repository"
      // The path is only the store's word, so what lies beside it goes only if git knows of either.
      const renamed = renamedForDeletion(workspace)
      const isKnown = (yield* forget(root, workspace)) !== null || (yield* locateWorkspace(renamed)) !== undefined
      if (isKnown) yield* deletePath(renamed)
      yield* forget(root, renamed)
      return null
    }
    const { folder, unsaved, ignored } = found
    const precious = options.discardsIgnored ? [] : ignored.filter((name) => !isReplaceable(name))
    if (isUnder(yield* realFolder((yield* Machine).cwd), folder)) return "you are in it"
    if (unsaved.length > 0) return `it has work that is not on its branch: ${few(unsaved)}`
    if (precious.length > 0) return `it has files that git ignores: ${few(precious)}`
    if (yield* exists(renamedForDeletion(folder))) return `${renamedForDeletion(folder)} is in the way`
    // Git refuses to move one that is locked or has submodules, whose commits may be nowhere else.
    yield* git(root, "worktree", "move", "--", folder, renamedForDeletion(folder))
    yield* git(root, "worktree", "remove", "--force", "--", renamedForDeletion(folder))
    return null
  },
  Effect.catchAll(({ message }) => Effect.succeed(message)),
)
