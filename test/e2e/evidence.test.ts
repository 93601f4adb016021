import { readdirSync, utimesSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { git, makeRepository } from "../support/git.ts"
import { scenario, task, writeFile } from "../task/support.ts"

const committed = Effect.gen(function* () {
  const root = makeRepository((yield* Machine).cwd)
  for (const name of ["a", "b"]) yield* writeFile(name, "old\n")
  yield* writeFile(".gitignore", "out\n")
  git(root, "add", ".")
  git(root, "commit", "-m", "files")
  return { root, head: git(root, "rev-parse", "HEAD") }
})

const evidenceOf = (check: string) =>
  Effect.gen(function* () {
    const { id } = yield* task(`add A --verify '${check}'`)
    return (yield* task(`done ${id}`)).evidence[0]
  })

scenario("evidence of uncommitted work names its files and their tree, and no commit", function* () {
  const { root, head } = yield* committed
  git(root, "config", "status.showUntrackedFiles", "no")
  git(root, "mv", "b", "c")
  yield* writeFile("a", "new\n")
  yield* writeFile("new/é x", "")
  const objects = () => readdirSync(join(root, ".git/objects"), { recursive: true })
  const before = objects()
  const { commit, tested } = yield* evidenceOf("grep new a")
  expect(objects()).toEqual(before)
  expect((yield* runCli(["task", "show", "work-1"])).stdout).toContain(
    `exit 0, on uncommitted files (tree ${tested.tree.slice(0, 10)}): based on ${head.slice(0, 10)} with changes to a, b, c and 1 more`,
  )
  git(root, "add", "-A")
  git(root, "commit", "-m", "work")
  expect({ commit, tested }).toEqual({
    commit: null,
    tested: {
      base: head,
      tree: git(root, "rev-parse", "HEAD^{tree}"),
      uncommitted: { files: ["a", "b", "c", "new/é x"], total: 4 },
      changed_meanwhile: { files: [], total: 0 },
    },
  })
})

scenario("evidence names a commit only if no file changed while the check ran", function* () {
  const { root, head } = yield* committed
  utimesSync(join(root, "b"), 1, 1)
  expect(yield* evidenceOf("touch out; git status")).toMatchObject({ commit: head })
  for (const [check, file] of [
    ["echo new >a; echo old >a; touch -t 200101010000 a", "a"],
    ["echo new >b", "b"],
    ["echo newer >b", "b"],
    ["git checkout -q HEAD~", "HEAD"],
  ]) {
    if (file === "HEAD") git(root, "commit", "-am", "more")
    const { commit, tested } = yield* evidenceOf(check)
    expect([commit, tested.changed_meanwhile.files[0]], check).toEqual([null, file])
  }
})

scenario("evidence from a workspace is of that worktree's files", function* () {
  const { head } = yield* committed
  yield* writeFile("a", "only in the main checkout\n")
  for (const title of ["A", "B"]) yield* task(`add ${title} --verify true`)
  yield* task("workspace add work-1")
  expect((yield* task("done work-1")).evidence).toMatchObject([{ commit: head }])
  writeFileSync(join((yield* task("workspace add work-2")).workspace, "b"), "new\n")
  expect((yield* task("done work-2")).evidence).toMatchObject([
    { commit: null, tested: { tree: expect.any(String), uncommitted: { files: ["b"] } } },
  ])
})

scenario("an edit that git is told to overlook is uncommitted all the same", function* () {
  const { root } = yield* committed
  git(root, "update-index", "--skip-worktree", "a", ".gitignore")
  git(root, "update-index", "--assume-unchanged", "b")
  for (const name of ["a", "b"]) yield* writeFile(name, "new\n")
  expect(yield* evidenceOf("true")).toMatchObject({ commit: null, tested: { uncommitted: { files: ["a", "b"] } } })
})
