// What a task itself changed, without what it has from its dependencies.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { ioFailed } from "../../contract/mod.ts"
import { byteSize, commitOf, GitRefused, git, MAX_INPUT_BYTES, statOf, withGuardedGit } from "../../platform/mod.ts"
import { changeBetween, DIFF_TREES } from "../local/changes.ts"
import { treeOfFiles, withTemporaryObjects } from "../local/snapshot.ts"
import { locateWorkspace } from "../local/worktrees.ts"
import { byId } from "../storage/tasks.ts"
import { baseOf } from "./base.ts"
import { foundationsOf } from "./order.ts"
import { checkoutBeside, noBranch, taskHeads, uncommittedAt } from "./repository.ts"
import { survey } from "./steps.ts"

interface Comparison {
  readonly root: string
  /** A temporary folder. */
  readonly scratch: string
  readonly from: string
  readonly to: string
}

/** Through a file, since what a program prints is read as UTF-8, which a patch need not be. */
const patchBytes = Effect.fnUntraced(function* (
  { root, scratch, from, to }: Comparison,
  settings: ReadonlyArray<string> = [],
) {
  const file = (yield* Path).join(scratch, "output")
  const given = ["core.quotePath=true", ...settings].flatMap((setting) => ["-c", setting])
  yield* git(root, ...given, ...DIFF_TREES, "--patch", "--binary", `--output=${file}`, from, to)
  if (((yield* statOf(file))?.size ?? 0) > MAX_INPUT_BYTES)
    return yield* new GitRefused({ message: `the patch is over ${byteSize(MAX_INPUT_BYTES)}; give --stat` })
  return yield* Effect.mapError((yield* FileSystem).readFile(file), ioFailed(`read ${file}`))
})

const asUtf8 = Option.liftThrowable((bytes: Uint8Array) => new TextDecoder("utf-8", { fatal: true }).decode(bytes))

const partsForFiles = (patch: Uint8Array): ReadonlyArray<Uint8Array> => {
  // In this encoding each byte is one character.
  const starts = Array.from(new TextDecoder("latin1").decode(patch).matchAll(/(?<=^|\n)diff --git /g), (at) => at.index)
  return starts.map((start, at) => patch.subarray(start, starts[at + 1]))
}

/** A text file that is not UTF-8 is given as a binary one, so that the patch still applies. */
const patchOf = Effect.fnUntraced(function* (comparison: Comparison) {
  const patch = yield* patchBytes(comparison)
  const whole = asUtf8(patch)
  if (Option.isSome(whole)) return whole.value
  const attributes = (yield* Path).join(comparison.scratch, "attributes")
  yield* Effect.mapError((yield* FileSystem).writeFileString(attributes, "* -diff\n"), ioFailed(`write ${attributes}`))
  const binary = partsForFiles(yield* patchBytes(comparison, [`core.attributesFile=${attributes}`]))
  return partsForFiles(patch)
    .map((part, at) => Option.getOrElse(asUtf8(part), () => new TextDecoder().decode(binary[at])))
    .join("")
})

export const ownChange = Effect.fnUntraced(function* (id: string, { wantsPatch }: { readonly wantsPatch: boolean }) {
  const surveyed = yield* survey.serve({ ids: [id], deep: false })
  const tasks = byId(surveyed.tasks)
  const task = yield* Effect.orDie(Option.fromNullable(tasks.get(surveyed.wanted[0] ?? "")))
  const root = yield* checkoutBeside(surveyed.workspaces)
  const workspace = task.workspace === null ? undefined : yield* locateWorkspace(task.workspace)
  const heads = yield* taskHeads(root, surveyed.tasks)
  const head = (workspace && (yield* commitOf(workspace, "HEAD"))) ?? heads.get(task.id)
  if (head === undefined) return yield* noBranch(task)
  const dependencies = foundationsOf(tasks, task).flatMap((each) => heads.get(each) ?? [])

  const measure = Effect.fnUntraced(function* (scratch: string) {
    const uncommitted = workspace === undefined ? [] : yield* uncommittedAt(workspace)
    const from = yield* baseOf(root, { branch: task.branch, head }, dependencies)
    const to =
      workspace && uncommitted.length > 0 ? yield* treeOfFiles(workspace, scratch, { head, uncommitted }) : head
    return {
      id: task.id,
      status: task.status,
      branch: task.branch,
      head,
      ...(yield* changeBetween(root, from, to)),
      uncommitted,
      ...(wantsPatch && { patch: yield* patchOf({ root, scratch, from, to }) }),
    }
  })
  return yield* withTemporaryObjects(root, (scratch) => withGuardedGit(workspace ?? root, [], measure(scratch)))
})
