// Git objects that are made only to be compared. They go to a temporary folder, and not into the repository.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { ioFailed } from "../../contract/mod.ts"
import { git, gitWith, NAMES_AT_ONCE, withVariables } from "../../platform/mod.ts"

/** Runs `work` with a temporary folder, to which git writes its new objects meanwhile. */
export const withTemporaryObjects = Effect.fnUntraced(function* <A, E, R>(
  cwd: string,
  work: (scratch: string) => Effect.Effect<A, E, R>,
) {
  const scratch = yield* Effect.mapError(
    (yield* FileSystem).makeTempDirectoryScoped({ prefix: "orlop-" }),
    ioFailed("create a temporary folder"),
  )
  const objects = (yield* Path).resolve(cwd, yield* git(cwd, "rev-parse", "--git-path", "objects"))
  const variables = { GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) }
  return yield* withVariables(variables)(work(scratch))
}, Effect.scoped)

interface Snapshot {
  readonly head: string | null
  readonly uncommitted: ReadonlyArray<string>
  /** Only the tree's id is wanted, so the files' contents are not stored. */
  readonly idOnly?: boolean
}

/** The tree that a commit of a worktree's files would have. The worktree's own index is left alone. */
export const treeOfFiles = Effect.fnUntraced(function* (
  cwd: string,
  scratch: string,
  { head, uncommitted, idOnly }: Snapshot,
) {
  const index = { GIT_INDEX_FILE: (yield* Path).join(scratch, "index") }
  const onIndex = (...args: ReadonlyArray<string>) => gitWith(index, cwd, "-c", "core.splitIndex=false", ...args)
  yield* onIndex("read-tree", head ?? "--empty")
  for (const some of Arr.chunksOf(uncommitted, NAMES_AT_ONCE))
    yield* onIndex("update-index", "--add", "--remove", "--replace", ...(idOnly ? ["--info-only"] : []), "--", ...some)
  return yield* onIndex("write-tree", ...(idOnly ? ["--missing-ok"] : []))
})
