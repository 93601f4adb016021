import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import * as Effect from "effect/Effect"
import { Machine } from "../../src/platform/machine.ts"
import { git, makeRepository } from "../support/git.ts"
import { task } from "./support.ts"

type Files = Record<string, string | Uint8Array>

export const put = (folder: string, files: Files) => {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
}

export const commit = (folder: string, files: Files) => {
  put(folder, files)
  git(folder, "add", "-A")
  git(folder, "commit", "-m", "work")
}

/** The user's checkout, on main. */
export const checkout = (files: Files = { "shared.txt": "one\n" }) =>
  Effect.map(Machine, ({ cwd }) => {
    commit(makeRepository(cwd), files)
    return cwd
  })

/** Adds a task, and commits some files in a workspace that has its dependencies' branches merged in. */
export const started = Effect.fnUntraced(function* (line: string, files: Files) {
  const { id, after } = yield* task(`add ${line}`)
  const { workspace, branch } = yield* task(`workspace add ${id}`)
  for (const each of after) git(workspace, "merge", "--no-edit", (yield* task(`show ${each}`)).branch)
  commit(workspace, files)
  return { id, workspace, branch }
})

export const finished = (line: string, files: Files) => Effect.tap(started(line, files), ({ id }) => task(`done ${id}`))

/** All that a refused landing must leave as it was. */
export const stateOf = (root: string) =>
  [["for-each-ref"], ["worktree", "list"], ["status", "--porcelain"], ["diff"]].map((args) => git(root, ...args))
