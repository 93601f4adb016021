// Where a task is judged: a fresh copy of its commit. In the agent's own worktree a file that git ignores could make a
// command pass, and what a command writes would be taken for the agent's work.
import * as Effect from "effect/Effect"
import { gitFiltersIn, withoutHooks } from "../../../platform/mod.ts"
import { homePath } from "../../../project/mod.ts"
import { bringPackagesFrom, clearScratch, scratchWorktree } from "../../../task/mod.ts"
import type { Place } from "./worktree.ts"

const holderFor = (start: string) => homePath("engine", "runs", start, "judged")

/** Also removes one that a crash left. */
export const clearCopy = (root: string, start: string, oneAtATime: Effect.Semaphore) =>
  Effect.flatMap(holderFor(start), (holder) => oneAtATime.withPermits(1)(clearScratch(root, holder)))

/** The copy lasts as long as the scope. `lacking` are the ignored files that only the agent's worktree has. */
export const copyToJudge = Effect.fnUntraced(function* (
  root: string,
  { workspace }: Place,
  { start, commit }: { readonly start: string; readonly commit: string },
  oneAtATime: Effect.Semaphore,
) {
  const holder = yield* holderFor(start)
  const filters = yield* gitFiltersIn(root)
  const folder = yield* oneAtATime.withPermits(1)(scratchWorktree(root, holder, commit, filters))
  yield* Effect.addFinalizer(() => clearCopy(root, start, oneAtATime))
  return { folder, lacking: yield* bringPackagesFrom(workspace, folder) }
}, withoutHooks)
