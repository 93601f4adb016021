import * as Effect from "effect/Effect"
import { withGuardedGit } from "../../platform/mod.ts"
import { locateWorkspace } from "../local/worktrees.ts"
import { branchHeads, checkoutBeside, uncommittedAt } from "./repository.ts"
import { survey } from "./steps.ts"

/** Leaves out the tasks whose work is all in the checkout's branch. Where git cannot say, the store's word stands. */
export const withoutMerged = <Row extends { readonly branch: string; readonly workspace: string }>(
  rows: ReadonlyArray<Row>,
) =>
  Effect.gen(function* () {
    const root = yield* checkoutBeside((yield* survey.serve({ ids: [], deep: false })).workspaces)
    const branches = rows.map(({ branch }) => branch)
    const merged = yield* branchHeads(root, branches, "--merged=HEAD")
    return yield* Effect.filter(rows, ({ branch, workspace }) =>
      Effect.gen(function* () {
        if (!merged.has(branch)) return true
        const folder = yield* locateWorkspace(workspace)
        return folder !== undefined && (yield* withGuardedGit(folder, [], uncommittedAt(folder))).length > 0
      }),
    )
  }).pipe(Effect.orElseSucceed(() => rows))
