// Which files a verify command ran on.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { askGit, commitOf, git, gitWith, statOf, unique } from "../../platform/mod.ts"
import type { Tested } from "../rules/task.ts"
import { pathsIn, uncommittedIn } from "./changes.ts"

const FILES_NAMED = 20
const FILES_AT_ONCE = 200

/** The id that a commit of the files as they are would give its tree. Nothing is written to the repository. */
const treeOf = (cwd: string, head: string | null, files: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const [scratch, path] = [yield* (yield* FileSystem).makeTempDirectoryScoped({ prefix: "orlop-" }), yield* Path]
    const variables = {
      GIT_INDEX_FILE: path.join(scratch, "index"),
      GIT_OBJECT_DIRECTORY: scratch,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(
        path.resolve(cwd, yield* git(cwd, "rev-parse", "--git-path", "objects")),
      ),
    }
    const apart = (...args: ReadonlyArray<string>) => gitWith(variables, cwd, "-c", "core.splitIndex=false", ...args)
    yield* apart("read-tree", head ?? "--empty")
    for (const some of Arr.chunksOf(files, FILES_AT_ONCE))
      yield* apart("update-index", "--add", "--remove", "--replace", "--info-only", "--", ...some)
    return yield* apart("write-tree", "--missing-ok")
  }).pipe(
    Effect.scoped,
    Effect.orElseSucceed(() => null),
  )

const stampOf = (file: string) =>
  Effect.map(statOf(file), (info) =>
    info ? `${info.size} ${info.mode} ${Option.getOrUndefined(info.mtime)?.getTime()}` : "gone",
  )

const lookAt = Effect.fnUntraced(function* (cwd: string, alsoAt: Iterable<string> = []) {
  const { join } = yield* Path
  const [head, files] = [yield* commitOf(cwd, "HEAD"), yield* uncommittedIn(cwd)]
  // This goes by times alone, so it also finds a file that was edited and then put back.
  const written = pathsIn((yield* askGit(cwd, "diff-files", "--name-only", "-z")) ?? "")
  const stamps = yield* Effect.forEach(unique([...files, ...written, ...alsoAt]), (file) =>
    Effect.map(stampOf(join(cwd, file)), (stamp) => [file, stamp] as const),
  )
  return { head, files, stamps: new Map(stamps) }
})

type Look = Effect.Effect.Success<ReturnType<typeof lookAt>>

const changedBetween = (before: Look, after: Look) => [
  ...(before.head === after.head ? [] : ["HEAD"]),
  ...Array.from(after.stamps.keys()).filter((file) => before.stamps.get(file) !== after.stamps.get(file)),
]

const firstOf = (files: ReadonlyArray<string>) => ({ files: files.slice(0, FILES_NAMED), total: files.length })

/** Runs a check, and says what it ran on. That is a commit only if the files were that commit's from start to end. */
export const withTested = Effect.fnUntraced(function* <A, E, R>(cwd: string, check: Effect.Effect<A, E, R>) {
  const before = Option.getOrUndefined(yield* Effect.option(lookAt(cwd)))
  if (!before) return { result: yield* check, commit: null }
  const { head, files } = before
  const tree = files.length > 0 ? yield* treeOf(cwd, head, files) : null
  const result = yield* check
  const changed = yield* Effect.match(lookAt(cwd, before.stamps.keys()), {
    onFailure: () => [".git"],
    onSuccess: (after) => changedBetween(before, after),
  })
  if (files.length + changed.length === 0) return { result, commit: head }
  const tested: Tested = { base: head, tree, uncommitted: firstOf(files), changed_meanwhile: firstOf(changed) }
  return { result, commit: null, tested }
})
