// Where a task is judged: a fresh copy of its commit. In the agent's own worktree a file that git ignores could make a
// command pass, and what a command writes would be taken for the agent's work.
import * as Effect from "effect/Effect"
import { homePath } from "../../../project/mod.ts"
import {
  bringPackages,
  clearScratch,
  gitProgramsIn,
  ignoredIn,
  isCache,
  scratchWorktree,
  withoutHooks,
} from "../../../task/mod.ts"
import type { Place } from "./worktree.ts"

/** The copy lasts as long as the scope. `lacking` are the ignored files that only the agent's worktree has. */
export const copyToJudge = Effect.fnUntraced(function* (
  root: string,
  { workspace }: Place,
  { start, commit }: { readonly start: string; readonly commit: string },
  oneAtATime: Effect.Semaphore,
) {
  const holder = yield* homePath("engine", "runs", start, "judged")
  const filters = (yield* gitProgramsIn(root)).filter(({ key }) => key.startsWith("filter."))
  const clear = oneAtATime.withPermits(1)(clearScratch(root, holder))
  const folder = yield* oneAtATime.withPermits(1)(
    // A crash may have left one.
    Effect.zipRight(clearScratch(root, holder), scratchWorktree(root, holder, commit, filters)),
  )
  yield* Effect.addFinalizer(() => clear)
  const lacking = yield* bringPackages(folder, [{ folder: workspace, ignored: yield* ignoredIn(workspace) }])
  return { folder, lacking: lacking.filter((name) => !isCache(name)) }
}, withoutHooks)
