import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { trustForLanding } from "../../src/task/mod.ts"
import { argvOf } from "../support/cli.ts"
import { git } from "../support/git.ts"
import { checkout, commit, finished, put, started, stateOf } from "../task/landing-support.ts"
import { attempt, failure, scenario, task, tasks } from "../task/support.ts"

const read = (...path: Array<string>) => readFileSync(join(...path), "utf8")
const unmerged = Effect.map(task("board"), (board) => board.unmerged.map(({ id }) => id).sort())
const outcomes = ({ tasks }) => tasks.map(({ id, outcome }) => `${id} ${outcome}`)
const follow = (hint: string) => runCli(argvOf(hint))

/** A landing that is refused, and changes nothing. */
const refused = Effect.fnUntraced(function* (root: string, line: string, error: string, exitCode = 2, options?) {
  const before = stateOf(root)
  const refusal = yield* failure(`land ${line}`, error, exitCode, options)
  expect(stateOf(root)).toEqual(before)
  return refusal
})

scenario("tasks land in dependency order, each check runs once, and other uncommitted work stays", function* () {
  const root = yield* checkout()
  const verify = `--verify 'echo ran >> ${root}/.git/runs'`
  const a = yield* finished(`A ${verify}`, { a: "a\n" })
  yield* finished(`B --after work-1 ${verify}`, { a: "a\nb\n" })
  yield* started("C", { c: "c\n" })
  put(root, { "shared.txt": "mine\n", staged: "s\n", ".git/runs": "" })
  git(root, "add", "staged")
  expect(yield* unmerged).toEqual(["work-1", "work-2"])
  expect((yield* runCli(["task", "board"])).stdout).toMatch(/Done, not merged \(2\)/)

  const landed = yield* task("land work-2 WORK-1")
  expect(outcomes(landed)).toEqual(["work-1 landed", "work-2 landed"])
  expect(git(root, "log", "--first-parent", "-2", "--format=%an %s")).toMatch(/Merge work-2: B\n.* Merge work-1: A$/)
  expect([read(root, "a"), read(root, ".git/runs")]).toEqual(["a\nb\n", "ran\n"])
  expect(git(root, "status", "--porcelain")).toBe("M shared.txt\nA  staged")
  expect(existsSync(a.workspace)).toBe(false)
  expect(git(root, "worktree", "list").split("\n")).toHaveLength(2)
  expect(yield* unmerged).toEqual([])

  const { version } = yield* task("show work-1")
  expect(yield* task("land work-1")).toMatchObject({ after: landed.after, tasks: [{ outcome: "already_merged" }] })
  expect((yield* task("show work-1")).version).toBe(version)
})

scenario("a conflict lands nothing, and its hint lands what does not build on it", function* () {
  const root = yield* checkout()
  yield* finished("A", { "shared.txt": "a\n" })
  const b = yield* finished("B", { "shared.txt": "b\n" })
  yield* finished("C --after work-2", { c: "c\n" })
  const refusal = yield* refused(root, "--all", "merge_conflict")
  expect(refusal).toMatchObject({ missing: ["a clean merge of shared.txt"], hint: "orlop task land work-1" })
  yield* follow(refusal.hint)
  expect((yield* refused(root, "--all", "merge_conflict")).message).toContain(`git merge main in ${b.workspace}`)
  git(b.workspace, "merge", "--no-edit", "-X", "ours", "main")
  expect(outcomes(yield* task("land --all"))).toEqual(["work-2 landed", "work-3 landed"])
  expect(read(root, "shared.txt")).toBe("b\n")
})

scenario("tasks that pass alone and fail together do not land", function* () {
  const root = yield* checkout()
  yield* finished("A --verify 'test ! -e b || { echo clash; exit 3; }'", { a: "a\n" })
  yield* finished("B", { b: "b\n" })
  const { missing } = yield* refused(root, "--all", "verify_failed")
  expect(missing).toEqual([expect.stringMatching(/^work-1: .* failed with exit code 3\nclash$/)])
  expect(yield* unmerged).toEqual(["work-1", "work-2"])
})

scenario("uncommitted work in the way, in either place, stops a landing", function* () {
  const root = yield* checkout()
  const { workspace } = yield* finished("A", { "shared.txt": "a\n", "local/new": "n\n" })
  put(workspace, { forgotten: "f\n" })
  expect((yield* refused(root, "work-1", "dirty_workspace")).missing).toEqual([
    "the changes in forgotten, on the branch of work-1",
  ])
  rmSync(join(workspace, "forgotten"))
  git(root, "config", "merge.autoStash", "true")
  put(root, { "shared.txt": "mine\n" })
  expect((yield* refused(root, "work-1", "dirty_checkout")).missing).toEqual(["a commit or stash of shared.txt"])
  git(root, "restore", ".")
  put(root, { ".git/info/exclude": "local/\n", "local/new": "mine\n" })
  yield* refused(root, "work-1", "dirty_checkout")
  expect(read(root, "local/new")).toBe("mine\n")
})

scenario("if git cannot move the branch, the checkout's files are put back", function* () {
  const root = yield* checkout()
  yield* finished("A", { "shared.txt": "a\n", a: "a\n" })
  put(root, { ".git/refs/heads/main.lock": "", mine: "m\n" })
  expect((yield* refused(root, "work-1", "dirty_checkout")).message).toContain("main.lock")
})

scenario("only a person lands, only done tasks, only onto a branch, and only with their dependencies", function* () {
  const root = yield* checkout()
  yield* finished("A", { a: "a\n" })
  yield* task("add Between --after work-1")
  yield* task("done work-2")
  yield* task("add C --after work-2")
  commit((yield* task("workspace add work-3")).workspace, { c: "c\n" })
  yield* tasks("claim work-3", "review work-3")
  yield* refused(root, "", "usage", 64)
  yield* refused(root, "work-1", "owner_only", 4, { env: { ORLOP_ENGINE_RUN: "1" } })
  expect((yield* refused(root, "work-3", "wrong_state")).hint).toBe("orlop task done work-3")
  yield* task("done work-3")
  expect((yield* refused(root, "work-3", "unmerged_dependency")).hint).toBe("orlop task land work-1 work-3")
  git(root, "switch", "--detach")
  yield* refused(root, "--all", "no_target")
  git(root, "switch", "main")
  yield* task("reopen work-1 -m More")
  expect(yield* attempt("land --all")).toMatchObject({ exitCode: 5, json: { tasks: [], left_out: [{ id: "work-3" }] } })
})

scenario("what was merged or squashed by hand is tidied away, and its dependants still land", function* () {
  const root = yield* checkout()
  const merged = yield* finished("A", { a: "a\n" })
  const squashed = yield* finished("B", { b: "b\n", other: "o\n" })
  yield* finished("C --after work-2", { b: "c\n" })
  git(root, "merge", merged.branch)
  git(root, "merge", "--squash", squashed.branch)
  git(root, "commit", "-m", "Squash")
  commit(root, { other: "edited since\n" })
  expect(yield* unmerged).toEqual(["work-2", "work-3"])
  expect(yield* task("board --limit 1")).toMatchObject({ unmerged: [{}], totals: { unmerged: 2 } })
  expect(outcomes(yield* task("land --all"))).toEqual([
    "work-1 already_merged",
    "work-2 already_merged",
    "work-3 landed",
  ])
  expect([read(root, "b"), read(root, "other")]).toEqual(["c\n", "edited since\n"])
  expect((yield* task("workspace list")).workspaces).toEqual([])
})

scenario("a task lands without its worktree, and not without its branch", function* () {
  const root = yield* checkout()
  const [a, b] = [yield* finished("A", { a: "a\n" }), yield* finished("B", { b: "b\n" })]
  rmSync(a.workspace, { recursive: true })
  git(root, "worktree", "remove", b.workspace)
  git(root, "branch", "-D", b.branch)
  yield* refused(root, "work-2", "branch_not_found", 3)
  expect(yield* attempt("land --all")).toMatchObject({
    exitCode: 5,
    json: { tasks: [{ id: "work-1", outcome: "landed", kept: null }], left_out: [{ id: "work-2" }] },
  })
  expect(git(root, "worktree", "list").split("\n")).toHaveLength(1)
})

scenario("checks get a copy of installed packages, and other ignored files are neither used nor lost", function* () {
  const root = yield* checkout({ ".gitignore": "node_modules/\n.env\n" })
  put(root, { "node_modules/lib": "lib\n" })
  const a = yield* started("A --verify 'rm node_modules/lib'", { a: "a\n" })
  put(a.workspace, { "node_modules/lib": "lib\n" })
  yield* task("done work-1")
  rmSync(join(a.workspace, "node_modules"), { recursive: true })
  yield* task("land work-1")
  expect(read(root, "node_modules/lib")).toBe("lib\n")

  const b = yield* started("B --verify 'test -e .env'", { b: "b\n" })
  put(b.workspace, { ".env": "KEY=1\n", "node_modules/own": "" })
  yield* task("done work-2")
  expect((yield* refused(root, "work-2", "verify_failed")).message).toContain("lacks what git ignores (.env")
  const {
    tasks: [landed],
  } = yield* task("land work-2 --prepare 'touch .env'")
  expect(landed.kept).toEqual({ path: b.workspace, reason: "it has files that git ignores: .env" })
  expect(yield* unmerged).toEqual([])
  yield* task("land --all --discard-ignored")
  expect(existsSync(b.workspace)).toBe(false)
})

scenario("an ignored file keeps its worktree, however long git's list of ignored files is", function* () {
  yield* checkout({ ".gitignore": ".env\n*.pyc\n" })
  const { workspace } = yield* finished("A", { a: "a\n" })
  const caches = Array.from({ length: 1200 }, (_, at) => [`${String(at).padStart(240, "x")}.pyc`, ""])
  put(workspace, { ".env": "KEY=1\n", ...Object.fromEntries(caches) })
  const { tasks } = yield* task("land work-1")
  expect(tasks[0].kept).toEqual({ path: workspace, reason: "it has files that git ignores: .env" })
  expect(read(workspace, ".env")).toBe("KEY=1\n")
})

scenario(
  "a command that only an agent has run is shown before it runs, unless a run was approved with it",
  function* () {
    const root = yield* checkout()
    const agent = { env: { CLAUDE_CODE_SESSION_ID: "0199" } }
    for (const name of ["a", "b"]) {
      const { id } = yield* task(`add ${name} --verify 'touch ${root}/.git/ran'`, agent)
      commit((yield* task(`workspace add ${id}`)).workspace, { [name]: "" })
      yield* task(`done ${id}`, agent)
    }
    rmSync(join(root, ".git/ran"))
    const refusal = yield* refused(root, "--all", "verify_untrusted")
    expect(refusal).toMatchObject({
      missing: [`work-1, work-2: touch ${root}/.git/ran`],
      hint: "orlop task land work-1 work-2 --trust",
    })
    expect(existsSync(join(root, ".git/ran"))).toBe(false)
    const { project_id: project } = yield* task("show work-1")
    yield* trustForLanding({ project, task: "work-1", command: `touch ${root}/.git/ran` })
    yield* task("land work-1")
    expect(existsSync(join(root, ".git/ran"))).toBe(true)
    expect((yield* follow((yield* refused(root, "work-2", "verify_untrusted")).hint)).exitCode).toBe(0)
  },
)

scenario("the repository's hooks and programs do not run unasked", function* () {
  const root = yield* checkout()
  const { workspace } = yield* finished("A --verify true", { a: "a\n", ".gitattributes": "a filter=own diff=own\n" })
  const [program, mark] = [join(root, ".git/program"), join(root, ".git/ran")]
  const hooks = ["post-checkout", "post-merge", "reference-transaction", "post-index-change", "pre-merge-commit"]
  for (const file of ["program", ...hooks.map((hook) => `hooks/${hook}`)]) {
    put(join(root, ".git"), { [file]: `#!/bin/sh\necho "$0 $1" >> ${mark}\ncat\n` })
    chmodSync(join(root, ".git", file), 0o755)
  }
  for (const key of ["core.fsmonitor", "diff.external", "diff.own.textconv", "gpg.program"])
    git(workspace, "config", key, program)
  git(workspace, "config", "commit.gpgSign", "true")
  git(workspace, "config", "branch.main.mergeOptions", "--squash")
  for (const key of ["filter.own.clean", "filter.own.smudge"]) git(workspace, "config", key, `${program} filter`)
  put(workspace, { a: "b\n" })
  expect((yield* task("diff work-1")).patch).toContain("+b")
  put(workspace, { a: "a\n" })
  yield* task("board")
  expect((yield* failure("land work-1", "verify_untrusted")).missing[0]).toContain("git's filter.own.clean")
  expect(existsSync(mark)).toBe(false)
  const { after } = yield* task("land work-1 --trust")
  expect(new Set(read(mark).trim().split("\n"))).toEqual(new Set([`${program} filter`]))
  expect(git(root, "rev-parse", "HEAD")).toBe(after)
})

scenario("a branch that moves during the checks is merged and checked again, and a switch lands nothing", function* () {
  const root = yield* checkout()
  const once = (action: string) =>
    `--prepare 'echo >> ${root}/.git/tries; test -e ${root}/.git/did || { touch ${root}/.git/did; git -C ${root} -c user.name=t -c user.email=t@example.com ${action}; }'`
  yield* finished("A", { a: "a\n" })
  yield* task(`land work-1 ${once("commit --allow-empty -m Meanwhile")}`)
  expect(git(root, "log", "--first-parent", "-2", "--format=%s")).toBe("Merge work-1: A\nMeanwhile")
  expect(read(root, ".git/tries")).toBe("\n\n")
  rmSync(join(root, ".git/did"))
  yield* finished("B", { b: "b\n" })
  yield* failure(`land work-2 ${once("switch -c other")}`, "branch_moved")
  expect(existsSync(join(root, "b"))).toBe(false)
})

scenario("from inside a task's worktree, with no git identity, it lands on the main checkout", function* () {
  const root = yield* checkout()
  git(root, "config", "user.useConfigOnly", "true")
  const { workspace } = yield* finished("A", { a: "a\n" })
  expect(yield* task("land work-1", { cwd: workspace })).toMatchObject({
    branch: "main",
    tasks: [{ outcome: "landed", kept: { reason: "you are in it" } }],
  })
  expect([read(root, "a"), git(root, "log", "-1", "--format=%an")]).toEqual(["a\n", "Orlop"])
})
