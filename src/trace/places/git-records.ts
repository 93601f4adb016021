// What a repository still records of its worktrees, branches and commits. Its files are read, and git is not started:
// a transcript may name any folder, and a repository's settings can make git run programs.

import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { slashed, textOfFile, unique } from "../../platform/mod.ts"
import { reflogIn } from "../../project/mod.ts"
import { HASH_LENGTH } from "../convert/git-clues.ts"

interface Branch {
  /** When it was made, moved, pushed or merged. */
  readonly times: Array<number>
  /** When the main checkout first switched to it, which no worktree then could. */
  inMainCheckoutAt?: number
}

export interface GitRecords {
  /** Those that were deleted without telling git are among them. */
  readonly worktrees: ReadonlyArray<string>
  readonly branches: ReadonlyMap<string, Branch>
  /** The starts of hashes. */
  readonly commits: ReadonlySet<string>
}

const BRANCH_REF = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/

export interface Wanted {
  readonly branches: ReadonlySet<string>
  /** The first two digits of each commit. */
  readonly commitStarts: ReadonlySet<string>
}

/** Of a repository's branches and commits, only those that are `wanted` are sure to be looked for. */
export const readGitRecords = Effect.fnUntraced(function* (
  gitDir: string,
  wanted: Wanted,
): Effect.fn.Return<GitRecords, never, FileSystem | Path> {
  const fs = yield* FileSystem
  const { join, resolve, dirname } = yield* Path
  const textOf = (name: string) => textOfFile(join(gitDir, name))
  const namesIn = (name: string, recursive = false) =>
    fs.readDirectory(join(gitDir, name), { recursive }).pipe(
      Effect.map((names) => names.map((each) => `${name}/${slashed(each)}`)),
      Effect.orElseSucceed(() => []),
    )
  const reflogOf = (ref: string) => Effect.map(textOf(`logs/${ref}`), reflogIn)

  const worktrees: Array<string> = []
  for (const record of yield* namesIn("worktrees")) {
    const marker = (yield* textOf(`${record}/gitdir`)).trim()
    if (marker !== "") worktrees.push(dirname(resolve(gitDir, record, marker)))
  }
  const branches = new Map<string, Branch>()
  const commits = new Set<string>()
  if (wanted.branches.size + wanted.commitStarts.size === 0) return { worktrees, branches, commits }

  const branchNamed = (name: string): Branch => {
    const branch = branches.get(name) ?? { times: [] }
    branches.set(name, branch)
    return branch
  }
  const packed = [...(yield* textOf("packed-refs")).matchAll(/^([0-9a-f]+) (\S+)/gm)]
  for (const [, hash = ""] of packed) commits.add(hash.slice(0, HASH_LENGTH))
  for (const ref of unique([...packed.map(([, , name = ""]) => name), ...(yield* namesIn("refs", true))])) {
    const name = BRANCH_REF.exec(ref)?.[1]
    if (name === undefined || !(wanted.branches.has(name) || /^(?:main|master)$/.test(name))) continue
    const { times } = branchNamed(name)
    for (const { hash, at } of yield* reflogOf(ref)) {
      commits.add(hash.slice(0, HASH_LENGTH))
      times.push(at)
    }
  }
  for (const { hash, at, what } of yield* reflogOf("HEAD")) {
    commits.add(hash.slice(0, HASH_LENGTH))
    // This outlasts a branch that was merged and deleted.
    const merged = /^merge (\S+):/.exec(what)?.[1]
    if (merged !== undefined) branchNamed(merged).times.push(at)
    const entered = /^checkout: moving from \S+ to (\S+)/.exec(what)?.[1]
    if (entered !== undefined) branchNamed(entered).inMainCheckoutAt ??= at
  }
  // A commit that nothing names any more stays a loose object for weeks.
  const folders = wanted.commitStarts.size > 0 ? yield* namesIn("objects") : []
  for (const folder of folders.filter((each) => wanted.commitStarts.has(each.slice("objects/".length))))
    for (const file of yield* namesIn(folder)) commits.add(file.replace(/^objects\/|\//g, "").slice(0, HASH_LENGTH))
  return { worktrees, branches, commits }
})
