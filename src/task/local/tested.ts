// Which files a verify command ran on.

import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { askGit, commitOf, pathsIn, statOf, unique } from "../../platform/mod.ts"
import type { Tested } from "../rules/task.ts"
import { uncommittedIn } from "./changes.ts"
import { treeOfFiles, withTemporaryObjects } from "./snapshot.ts"

const FILES_NAMED = 20

/** Null where git cannot say. */
const treeIdOf = (cwd: string, head: string | null, uncommitted: ReadonlyArray<string>) =>
  Effect.orElseSucceed(
    withTemporaryObjects(cwd, (scratch) => treeOfFiles(cwd, scratch, { head, uncommitted, idOnly: true })),
    () => null,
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
  const tree = files.length > 0 ? yield* treeIdOf(cwd, head, files) : null
  const result = yield* check
  const changed = yield* Effect.match(lookAt(cwd, before.stamps.keys()), {
    onFailure: () => [".git"],
    onSuccess: (after) => changedBetween(before, after),
  })
  if (files.length + changed.length === 0) return { result, commit: head }
  const tested: Tested = { base: head, tree, uncommitted: firstOf(files), changed_meanwhile: firstOf(changed) }
  return { result, commit: null, tested }
})
