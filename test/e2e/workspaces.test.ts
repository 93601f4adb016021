import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { Machine } from "../../src/platform/machine.ts"
import { git, makeRepository } from "../support/git.ts"
import { failure, scenario, task, writeFile } from "../task/support.ts"

const withWorkspace = (flags = "") =>
  Effect.gen(function* () {
    const root = makeRepository((yield* Machine).cwd)
    yield* writeFile(".gitignore", ".env\nnode_modules/\ntrees/\n")
    git(root, "add", ".")
    git(root, "commit", "-m", "ignore")
    yield* task("add A --verify pwd --project t")
    const { workspace, branch } = yield* task(`workspace add t-1 --project t ${flags}`)
    return { root, workspace, branch, moved: `${root}-moved` }
  })

const at = (cwd: string, line: string) => task(`${line} --project t`, { cwd })

scenario("ignored files are deleted only when that is asked for, and are named both times", function* () {
  const { root, workspace } = yield* withWorkspace()
  for (const folder of ["config", "node_modules"]) {
    mkdirSync(join(workspace, folder))
    writeFileSync(join(workspace, folder, ".env"), "KEY=1")
  }
  const { missing } = yield* failure("workspace release t-1 --project t", "dirty_workspace")
  expect(missing).toEqual(["config/.env (ignored by git)", "node_modules/ (ignored by git)"])
  writeFileSync(join(workspace, "draft"), "")
  const dirty = yield* failure("workspace release t-1 --discard-ignored --project t", "dirty_workspace")
  expect(dirty.missing).toEqual(["draft"])
  expect(existsSync(join(workspace, "config/.env"))).toBe(true)
  rmSync(join(workspace, "draft"))
  expect(yield* at(root, "workspace release t-1 --discard-ignored")).toMatchObject({
    removed: workspace,
    deleted: ["config/.env", "node_modules/"],
  })
  expect(existsSync(workspace)).toBe(false)
})

scenario("after the repository moves, release still guards a workspace's files, and then removes it", function* () {
  const { root, workspace, moved } = yield* withWorkspace()
  writeFileSync(join(workspace, "draft"), "")
  renameSync(root, moved)
  yield* failure("workspace release t-1 --project t", "dirty_workspace", 2, { cwd: moved })
  rmSync(join(workspace, "draft"))
  expect((yield* at(moved, "workspace release t-1")).removed).toBe(workspace)
  expect(existsSync(workspace)).toBe(false)
  expect((yield* at(moved, "workspace add t-1")).workspace).toBe(workspace)
})

scenario("a workspace that moved with its repository is found there", function* () {
  const { root, moved, branch } = yield* withWorkspace("--path trees/one")
  renameSync(root, moved)
  const { workspace } = yield* at(moved, "workspace add t-1")
  expect(workspace).toBe(join(moved, "trees/one"))
  expect(git(workspace, "branch", "--show-current")).toBe(branch)
})

scenario("a copy of the repository neither takes nor deletes the first one's workspace, and says so", function* () {
  const { root, workspace, moved } = yield* withWorkspace()
  cpSync(root, moved, { recursive: true })
  const link = readFileSync(join(workspace, ".git"), "utf8")
  const { message } = yield* failure("workspace add t-1 --project t", "git_refused", 2, { cwd: moved })
  expect(message).toContain("no longer belongs to this repository")
  expect(yield* at(moved, "workspace release t-1")).toMatchObject({ removed: null, left: workspace })
  expect(readFileSync(join(workspace, ".git"), "utf8")).toBe(link)
})

scenario("releasing a workspace that was deleted by hand frees its branch", function* () {
  const { root, workspace, branch } = yield* withWorkspace()
  rmSync(workspace, { recursive: true })
  expect(yield* at(root, "workspace release t-1")).toMatchObject({ workspace: null, removed: null, left: null })
  git(root, "switch", branch)
  expect((yield* failure("workspace add t-1 --project t", "git_refused")).message).toContain(`checked out in ${root}`)
})
