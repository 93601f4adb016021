// What a task itself changed, without what it has from its dependencies.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { command, ioFailed } from "../../contract/mod.ts"
import { byteSize, commitOf, GitRefused, git, gitWith, MAX_INPUT_BYTES, statOf, sumOf } from "../../platform/mod.ts"
import { BranchNotFound } from "../errors.ts"
import { pathsIn } from "../local/changes.ts"
import { withGuardedGit, withVariables } from "../local/guarded-git.ts"
import { locateWorkspace } from "../local/worktrees.ts"
import { byId } from "../storage/tasks.ts"
import { baseOf } from "./base.ts"
import type { ChangedFile } from "./diffstat.ts"
import { foundationsOf } from "./order.ts"
import { checkoutBeside, NAMES_AT_ONCE, taskHeads, uncommittedAt } from "./repository.ts"
import { type Surveyed, survey } from "./steps.ts"

interface Comparison {
  readonly root: string
  /** A temporary folder. */
  readonly scratch: string
  readonly from: string
  readonly to: string
}

/** Through a file, since what a program prints is read as UTF-8, which a patch need not be. */
const compare = Effect.fnUntraced(function* (
  { root, scratch, from, to }: Comparison,
  flags: ReadonlyArray<string>,
  settings: ReadonlyArray<string> = [],
) {
  const file = (yield* Path).join(scratch, "output")
  const given = ["core.quotePath=true", ...settings].flatMap((setting) => ["-c", setting])
  yield* git(
    root,
    ...given,
    "diff-tree",
    "-r",
    "-M",
    "--no-ext-diff",
    "--no-textconv",
    `--output=${file}`,
    ...flags,
    from,
    to,
  )
  if (((yield* statOf(file))?.size ?? 0) > MAX_INPUT_BYTES)
    return yield* new GitRefused({ message: `the patch is over ${byteSize(MAX_INPUT_BYTES)}; give --stat` })
  return yield* Effect.mapError((yield* FileSystem).readFile(file), ioFailed(`read ${file}`))
})

const STATUSES: Readonly<Record<string, ChangedFile["status"]>> = { A: "added", D: "deleted", R: "renamed" }

const changedFiles = Effect.fnUntraced(function* (comparison: Comparison) {
  const fields = pathsIn(
    new TextDecoder().decode(yield* compare(comparison, ["--raw", "--numstat", "-z"])),
  ).toReversed()
  // Git lists every file's status and names, and then every file's counts, in the same order.
  const named: Array<Pick<ChangedFile, "path" | "status" | "from">> = []
  while (fields.at(-1)?.startsWith(":")) {
    const status = STATUSES[fields.pop()?.split(" ")[4]?.[0] ?? ""] ?? "modified"
    const from = status === "renamed" ? { from: fields.pop() } : {}
    named.push({ path: fields.pop() ?? "", status, ...from })
  }
  return named.map((file): ChangedFile => {
    const [insertions = null, deletions = null] = (fields.pop() ?? "")
      .split("\t", 2)
      .map((count) => (count === "-" ? null : Number(count)))
    if (file.status === "renamed") fields.length -= 2
    return { ...file, insertions, deletions }
  })
})

const asUtf8 = Option.liftThrowable((bytes: Uint8Array) => new TextDecoder("utf-8", { fatal: true }).decode(bytes))

const partsForFiles = (patch: Uint8Array): ReadonlyArray<Uint8Array> => {
  // In this encoding each byte is one character.
  const starts = Array.from(new TextDecoder("latin1").decode(patch).matchAll(/(?<=^|\n)diff --git /g), (at) => at.index)
  return starts.map((start, at) => patch.subarray(start, starts[at + 1]))
}

/** A text file that is not UTF-8 is given as a binary one, so that the patch still applies. */
const patchOf = Effect.fnUntraced(function* (comparison: Comparison) {
  const patch = yield* compare(comparison, ["--patch", "--binary"])
  const whole = asUtf8(patch)
  if (Option.isSome(whole)) return whole.value
  const attributes = (yield* Path).join(comparison.scratch, "attributes")
  yield* Effect.mapError((yield* FileSystem).writeFileString(attributes, "* -diff\n"), ioFailed(`write ${attributes}`))
  const binary = partsForFiles(
    yield* compare(comparison, ["--patch", "--binary"], [`core.attributesFile=${attributes}`]),
  )
  return partsForFiles(patch)
    .map((part, at) => Option.getOrElse(asUtf8(part), () => new TextDecoder().decode(binary[at])))
    .join("")
})

/** A worktree's files as a tree, and which of them are not committed. Its own index is left alone. */
const snapshotOf = Effect.fnUntraced(function* (workspace: string, scratch: string) {
  const uncommitted = yield* uncommittedAt(workspace)
  if (uncommitted.length === 0) return { uncommitted, tree: undefined }
  const index = { GIT_INDEX_FILE: (yield* Path).join(scratch, "index") }
  const apart = (...args: ReadonlyArray<string>) => gitWith(index, workspace, "-c", "core.splitIndex=false", ...args)
  yield* apart("read-tree", "HEAD")
  for (const some of Arr.chunksOf(uncommitted, NAMES_AT_ONCE))
    yield* apart("update-index", "--add", "--remove", "--replace", "--", ...some)
  return { uncommitted, tree: yield* apart("write-tree") }
})

export const noBranch = ({ id, branch, workspace }: Surveyed): BranchNotFound =>
  new BranchNotFound({
    task: id,
    message: `this repository has no branch ${branch}, which would hold the work of ${id}`,
    hint: workspace === null ? command`task show ${id}` : command`task workspace show ${id}`,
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

  const scratch = yield* Effect.mapError(
    (yield* FileSystem).makeTempDirectoryScoped({ prefix: "orlop-" }),
    ioFailed("create a temporary folder"),
  )
  const objects = (yield* Path).resolve(root, yield* git(root, "rev-parse", "--git-path", "objects"))
  const measure = Effect.gen(function* () {
    const snapshot = workspace === undefined ? undefined : yield* snapshotOf(workspace, scratch)
    const from = yield* baseOf(root, { branch: task.branch, head }, dependencies)
    const comparison = { root, scratch, from, to: snapshot?.tree ?? head }
    const files = yield* changedFiles(comparison)
    return {
      id: task.id,
      status: task.status,
      branch: task.branch,
      head,
      diffstat: {
        files: files.length,
        insertions: sumOf(files, ({ insertions }) => insertions ?? 0),
        deletions: sumOf(files, ({ deletions }) => deletions ?? 0),
      },
      files,
      uncommitted: snapshot?.uncommitted ?? [],
      ...(wantsPatch && { patch: yield* patchOf(comparison) }),
    }
  })
  // What git makes on the way goes to the temporary folder, and not into the repository.
  return yield* withGuardedGit(workspace ?? root, [], measure).pipe(
    withVariables({ GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) }),
  )
}, Effect.scoped)
