import { existsSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { runCli } from "../../src/hosts/testing/mod.ts"
import { Task } from "../../src/mod.ts"
import { Machine } from "../../src/platform/machine.ts"
import { done } from "../../src/task/operations/finish.ts"
import { answer } from "../support/cli.ts"
import { git, makeRepository } from "../support/git.ts"
import { failure, scenario, task, tasks, writeFile } from "./support.ts"

const ran = Effect.map(Machine, ({ cwd }) => existsSync(join(cwd, "ran")))
const repository = Effect.map(Machine, ({ cwd }) => makeRepository(cwd))

scenario("a command typed at a terminal runs for everyone, unless the engine started the typist", function* () {
  yield* task("add A --verify true", { terminalWidth: 80 })
  yield* task("done t-1 --as bo")
  yield* task("add B --verify 'exit 0'", { terminalWidth: 80, env: { ORLOP_ENGINE_RUN: "1" } })
  yield* failure("done t-2 --as bo", "verify_untrusted")
  yield* failure("criteria trust t-2 --write", "owner_only", 4, { env: { ORLOP_ENGINE_RUN: "1" } })
})

scenario("a command from a plan or a program is never run untrusted, not even by force", function* () {
  yield* task("apply -", { stdin: "plan: p\ntasks: [{ key: a, title: A, verify: touch ran }]" })
  yield* Task.add({ title: "B", verify: ["touch ran"] })
  yield* failure("done t-1", "verify_untrusted")
  yield* failure("done t-2", "verify_untrusted")
  yield* task("done t-1 --force -m 'checked by hand'")
  expect(yield* ran).toBe(false)
})

scenario("a plan says which of its new tasks have commands to trust", function* () {
  const stdin = "plan: p\ntasks: [{ key: a, title: A }, { key: b, title: B, criteria: [{ verify: touch ran }] }]"
  const apply = runCli(["task", "apply", "-"], { stdin })
  expect((yield* apply).stderr).toContain("For t-2:\n  orlop task criteria trust --plan p\n")
  expect((yield* apply).stderr).toBe("")
})

const PLAN =
  "plan: p\ntasks: [{ key: a, title: A, verify: echo a }, { key: b, title: B, criteria: [{ verify: echo b }] }]"
const asAgent = { env: { CLAUDE_CODE_SESSION_ID: "0199" } }

scenario("a person trusts a whole plan as it is applied, and nothing that was added beside it", function* () {
  yield* failure("apply - --trust", "owner_only", 4, { ...asAgent, stdin: PLAN })
  expect((yield* task("list")).total).toBe(0)
  yield* task("apply -", { ...asAgent, stdin: PLAN })
  yield* task("criteria add t-2 More --verify 'touch ran'", asAgent)
  yield* task("apply - --trust", { stdin: PLAN })
  yield* task("done t-1 --as bo")
  expect((yield* failure("done t-2 --as bo", "verify_untrusted")).missing).toEqual([
    expect.stringContaining("touch ran"),
  ])
})

scenario("a person trusts a plan that an agent applied, or all that is unfinished", function* () {
  yield* task("apply -", { ...asAgent, stdin: PLAN })
  yield* task("add C --verify 'echo c'", asAgent)
  yield* failure("criteria trust --plan p --write", "owner_only", 4, asAgent)
  yield* failure("criteria trust --plan other", "task_not_found", 3)
  yield* task("criteria trust --plan p --write")
  const { commands } = yield* task("criteria trust --all")
  expect(commands.map(({ task, trusted }) => `${task} ${trusted}`)).toEqual(["t-1 true", "t-2 true", "t-3 false"])
  yield* tasks("criteria trust --all --write", "done t-1 --as bo", "done t-2 --as bo", "done t-3 --as bo")
})

scenario("nothing that an agent is told leads it to trust a command", function* () {
  const applied = yield* runCli(["task", "apply", "-"], { ...asAgent, stdin: PLAN })
  const refusal = yield* failure("done t-1", "verify_untrusted", 2, asAgent)
  const preview = yield* runCli(["task", "criteria", "trust", "t-1"], asAgent)
  for (const told of [applied.stderr, JSON.stringify(refusal), preview.stdout]) {
    expect(told).toMatch(/ask the/i)
    expect(told).not.toMatch(/criteria trust|--write/)
  }
})

scenario("an agent runs its own command, and cannot trust one for a person by taking their name", function* () {
  yield* task("add A --verify 'touch ran' --as tester", asAgent)
  yield* failure("done t-1", "verify_untrusted")
  expect(yield* ran).toBe(false)
  yield* task("done t-1 --as tester", asAgent)
})

scenario("a failure quotes the end of the output in whole lines", function* () {
  yield* task("add A --verify 'seq -f line-%g 100 900; exit 1'")
  const { missing } = yield* failure("done t-1", "verify_failed")
  expect(missing[0]).toMatch(/exit code 1\n…(\nline-\d{3})+$/)
})

scenario("trust is for one exact text in one project", function* () {
  yield* tasks("add A --verify 'touch ran' --as ada", "criteria trust t-1 --write")
  yield* task("criteria edit t-1 0 --verify 'touch ran; true' --as ada")
  yield* failure("done t-1 --as bo", "verify_untrusted")
  yield* answer(["project", "create", "u", "--use"])
  yield* task("add A --verify 'touch ran' --as ada")
  yield* failure("done u-1 --as bo", "verify_untrusted")
  expect(yield* ran).toBe(false)
})

scenario("a command that is shown to be trusted has its hidden characters spelled out", function* () {
  yield* answer(["task", "add", "A", "--verify", "true\u200b; touch ran", "--as", "ada"])
  expect((yield* runCli(["task", "criteria", "trust", "t-1"])).stdout).toContain("true\\u{200b}; touch ran")
})

scenario("nothing runs while another refusal stands", function* () {
  yield* task("add A --criterion manual --verify 'touch ran'")
  yield* failure("done t-1", "unchecked_criteria")
  expect(yield* ran).toBe(false)
})

scenario("the store runs nothing, and takes no result for another command", function* () {
  yield* task("add A --verify 'touch ran'")
  const runs = [{ index: 0, command: "true", exit_code: 0, commit: null, output: "" }]
  expect((yield* Effect.flip(done.serve({ id: "t-1", runs })))._tag).toBe("verify_required")
  expect(yield* ran).toBe(false)
})

scenario("a pass at review does not excuse a failure at done", function* () {
  const marker = yield* writeFile("ok", "")
  yield* tasks("add A --verify 'test -f ok'", "claim t-1")
  expect((yield* task("review t-1")).criteria[0].checked).toBe(true)
  rmSync(marker)
  yield* failure("done t-1", "verify_failed")
  expect(yield* task("show t-1")).toMatchObject({ status: "in_review", criteria: [{ checked: false }] })
})

scenario("evidence holds the commit and the redacted end of the output; stdin is closed", function* () {
  const root = yield* repository
  yield* writeFile("sub/check.sh", "cat; seq 5000; pwd; echo DB_PASSWORD=hunter2hunter2 >&2")
  yield* task("add A --verify 'sh sub/check.sh'")
  git(root, "add", ".")
  git(root, "commit", "-m", "check")
  const [{ output, commit }] = (yield* task("done work-1", { cwd: join(root, "sub") })).evidence
  expect(commit).toBe(git(root, "rev-parse", "HEAD"))
  expect(output).toHaveLength(4096)
  expect(output).toContain(`5000\n${root}\n`)
  expect(output).not.toContain("hunter2")
})

scenario("commands run in the task's workspace, which keeps its branch when removed", function* () {
  const root = yield* repository
  yield* tasks("add A --verify 'test -f made'", "claim work-1")
  const { workspace, branch } = yield* task("workspace add work-1")
  expect((yield* task("workspace add work-1")).workspace).toBe(workspace)
  expect((yield* answer(["context", "show"], { cwd: workspace })).task).toMatchObject({
    id: "work-1",
    source: "workspace",
  })
  writeFileSync(join(workspace, "made"), "")
  git(workspace, "add", ".")
  git(workspace, "commit", "-m", "made")

  rmSync(workspace, { recursive: true })
  writeFileSync(join(root, "made"), "")
  yield* failure("review work-1", "workspace_missing")
  rmSync(join(root, "made"))
  yield* tasks("workspace add work-1", "review work-1")
  expect((yield* task("workspace list")).workspaces).toMatchObject([{ id: "work-1", path: workspace }])

  git(workspace, "checkout", "--detach")
  git(workspace, "commit", "--allow-empty", "-m", "loose")
  expect((yield* failure("workspace release work-1", "dirty_workspace")).missing[0]).toMatch(/^commit /)
  yield* task("workspace release work-1 --force -m scrap")
  expect(existsSync(workspace)).toBe(false)
  expect(git(root, "log", "-1", "--format=%s", branch)).toBe("made")
})

scenario("evidence pins a file by its hash and a commit by its full id", function* () {
  const head = git(yield* repository, "rev-parse", "HEAD")
  yield* writeFile("report.txt", "abc")
  yield* tasks("add A --criterion one", "evidence work-1 ./report.txt --criterion 0")
  expect((yield* task("evidence work-1 HEAD")).evidence).toEqual([
    {
      kind: "file",
      ref: "report.txt",
      criterion: 0,
      sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    },
    { kind: "commit", ref: head, criterion: null },
  ])
  yield* failure("evidence work-1 nowhere", "evidence_not_found", 3)
  expect((yield* task(`unevidence work-1 ${head.slice(0, 7)} -m reverted`)).evidence).toHaveLength(1)
})
