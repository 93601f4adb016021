import { existsSync, readdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it, vi } from "vitest"
import { sandbox } from "../support/binary.ts"
import { git, makeRepository } from "../support/git.ts"
import { commit } from "../task/landing-support.ts"

const LATER = { timeout: 60_000 }

/** Two tasks that are done, whose check waits for as long as the file `hold` exists. */
const shop = async (box = sandbox(), env = {}) => {
  const cwd = makeRepository(join(box.folder, "shop"))
  const [hold, waiting] = [join(box.folder, "hold"), join(box.folder, "waiting")]
  const start = (...argv) => box.start(["task", ...argv, "--json"], { cwd, env })
  const task = async (...argv) => (await start(...argv).done).json()
  const verify = `while test -s ${hold}; do touch ${waiting}; sleep 0.1; done`
  for (const name of ["a", "b"]) {
    const { id } = await task("add", name, "--verify", verify)
    commit((await task("workspace", "add", id)).workspace, { [name]: name })
    await task("done", id)
  }
  const untilChecking = () => vi.waitFor(() => expect(existsSync(waiting)).toBe(true), LATER)
  return { cwd, start, task, untilChecking, hold: (is: boolean) => writeFileSync(hold, is ? "held" : "") }
}

const expectLanded = async ({ cwd, task }) => {
  expect(readdirSync(cwd).sort()).toEqual([".git", "a", "b"])
  expect(git(cwd, "status", "--porcelain")).toBe("")
  expect(git(cwd, "rev-list", "--merges", "--count", "HEAD")).toBe("2")
  expect(git(cwd, "worktree", "list").split("\n")).toHaveLength(1)
  expect((await task("board")).unmerged).toEqual([])
}

it("of two landings at once, the second waits and then finds nothing to do", async () => {
  const scene = await shop()
  scene.hold(true)
  const landings = [scene.start("land", "--all"), scene.start("land", "--all")]
  await scene.untilChecking()
  scene.hold(false)
  const results = await Promise.all(landings.map(({ done }) => done))
  expect(results.map(({ json }) => json().tasks.length).sort()).toEqual([0, 2])
  await expectLanded(scene)
})

it.each(["SIGINT", "SIGKILL"])("%s during the checks lands nothing, and the next landing tidies up", async (signal) => {
  const scene = await shop()
  const before = git(scene.cwd, "for-each-ref")
  scene.hold(true)
  const { child, done } = scene.start("land", "--all")
  await scene.untilChecking()
  child.kill(signal)
  await done
  scene.hold(false)
  expect(git(scene.cwd, "for-each-ref")).toBe(before)
  expect(git(scene.cwd, "worktree", "list").split("\n")).toHaveLength(signal === "SIGINT" ? 3 : 4)
  await scene.task("land", "--all")
  await expectLanded(scene)
})

it("the board, a diff and a landing work against a server", async () => {
  const server = sandbox()
  await server.run(["project", "create", "shop", "--use"])
  const { key } = (await server.run(["key", "create", "dev", "--role", "write", "--json"])).json()
  const { printed } = server.start(["serve", "--port", "0"])
  const [url] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(printed.stdout + printed.stderr), LATER)
  const scene = await shop(sandbox(), { ORLOP_URL: url, ORLOP_API_KEY: key, ORLOP_PROJECT: "shop" })
  expect((await scene.task("board")).totals.unmerged).toBe(2)
  expect((await scene.task("diff", "shop-2")).files).toMatchObject([{ path: "b", status: "added" }])
  expect((await scene.task("land", "--all")).tasks).toMatchObject([{ outcome: "landed" }, { outcome: "landed" }])
  await expectLanded(scene)
})
