import { readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { git } from "../support/git.ts"
import { checkout, commit, finished, put, started } from "./landing-support.ts"
import { failure, scenario, task } from "./support.ts"

const pathsOf = (id: string) => Effect.map(task(`diff ${id} --stat`), ({ files }) => files.map(({ path }) => path))

scenario("a diff is the task's own change, before and after it and its dependencies land", function* () {
  const root = yield* checkout()
  yield* finished("A", { a: "a\n" })
  yield* finished("B", { b: "b\n" })
  const c = yield* finished("C --after work-1 --after work-2", { a: "a\nc\n", c: "c\n" })
  commit(root, { later: "x\n" })
  git(c.workspace, "merge", "--no-edit", "main")
  const before = yield* task("diff work-3")
  expect(before.diffstat).toEqual({ files: 2, insertions: 2, deletions: 0 })
  expect(before.files.map(({ status, path }) => `${status} ${path}`)).toEqual(["modified a", "added c"])
  yield* task("land work-1")
  expect((yield* task("diff work-3")).patch).toBe(before.patch)
  yield* task("land --all")
  commit(root, { c: "changed again\n" })
  git(root, "branch", "-d", c.branch, "work-1-a")
  expect((yield* task("diff work-3")).patch).toBe(before.patch)
  expect([yield* pathsOf("work-1"), yield* pathsOf("work-2")]).toEqual([["a"], ["b"]])
})

scenario(
  "a task that was rebased and fast-forwarded by hand keeps its diff, and one with no branch has none",
  function* () {
    const root = yield* checkout()
    const { branch, workspace } = yield* finished("A", { a: "a\n" })
    commit(root, { earlier: "x\n" })
    git(workspace, "rebase", "main")
    git(root, "merge", branch)
    commit(root, { later: "x\n" })
    expect(yield* pathsOf("work-1")).toEqual(["a"])
    yield* task("add B")
    yield* failure("diff work-2", "branch_not_found", 3)
    const empty = yield* task("workspace add work-2")
    commit(root, { latest: "x\n" })
    git(empty.workspace, "merge", "main")
    expect(yield* task("diff work-2")).toMatchObject({ patch: "", files: [] })
  },
)

scenario(
  "a piped patch rebuilds committed and uncommitted files exactly, and a terminal gets no controls",
  function* () {
    const root = yield* checkout({ old: "moved\n".repeat(9), gone: "x\n" })
    const committed = { "naïve name.txt": "\uFEFFa\r\nb", large: "a line of text\n".repeat(30_000) }
    const { workspace } = yield* started("A", committed)
    const loose = {
      binary: Uint8Array.of(0, 1, 255),
      latin1: Uint8Array.of(99, 97, 102, 233, 10),
      escapes: "\x1b[2Jpassword=hunter2hunter2\n",
    }
    put(workspace, loose)
    git(workspace, "mv", "old", "new")
    rmSync(join(workspace, "gone"))
    git(root, "config", "diff.noprefix", "true")
    const untouched = () => [git(workspace, "status", "--porcelain"), git(root, "count-objects")]
    const before = untouched()

    const { files, uncommitted } = yield* task("diff work-1 --stat")
    expect(files).toContainEqual({ path: "new", from: "old", status: "renamed", insertions: 0, deletions: 0 })
    expect(files).toContainEqual({ path: "binary", status: "added", insertions: null, deletions: null })
    expect(files).toContainEqual({ path: "gone", status: "deleted", insertions: 0, deletions: 1 })
    expect(uncommitted).toContain("latin1")
    put(root, { patch: (yield* runCli(["task", "diff", "work-1"])).stdout })
    expect(untouched()).toEqual(before)
    git(root, "apply", "patch")
    for (const name of [...Object.keys({ ...committed, ...loose }), "new"])
      expect(readFileSync(join(root, name)).equals(readFileSync(join(workspace, name))), name).toBe(true)
    const shown = yield* runCli(["task", "diff", "work-1"], { terminalWidth: 80, env: { NO_COLOR: "1" } })
    expect(shown.stdout).toContain("+password")
    expect(shown.stdout).not.toContain("\x1b")
  },
)

scenario("an empty diff says so, and not in the patch", function* () {
  yield* checkout()
  yield* task("add A")
  yield* task("workspace add work-1")
  expect(yield* runCli(["task", "diff", "work-1"])).toEqual({
    exitCode: 0,
    stdout: "",
    stderr: "work-1 has changed no file.\n",
  })
})
