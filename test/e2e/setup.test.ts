import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { filesIn } from "../harness/support.ts"
import { sandbox } from "../support/binary.ts"
import { makeRepository } from "../support/git.ts"

it("a dry run makes nothing, and two setups at once leave one set of hooks", async () => {
  const { run, folder, cwd, env } = sandbox()
  const files = filesIn(folder)
  makeRepository(cwd)
  files.write("claude/settings.json", '{ "model": "opus" } // mine')
  const before = files.snapshot()
  const argv = ["setup", "--agent", "all", "--mcp", "--json"]
  expect((await run([...argv, "--dry-run", "--scan"])).exitCode).toBe(0)
  expect(existsSync(env.ORLOP_HOME)).toBe(false)

  const both = await Promise.all([run(argv), run(argv)])
  expect(both.map(({ exitCode }) => exitCode)).toContain(0)
  expect((await run(argv)).json().changes).toEqual([])
  await run(["setup", "--remove"])
  expect(files.snapshot()).toEqual(before)
})

it("--backend takes effect before the project is made, and --remove stops the daemon that --daemon started", async () => {
  const { run, folder, cwd } = sandbox()
  filesIn(folder).write("orlop/config.json", '{"backend": "memory"}')
  makeRepository(cwd)
  const status = async () => (await run(["status", "--json"])).json()
  try {
    const done = await run(["setup", "--backend", "sqlite", "--daemon", "--json"])
    expect(done.json()).toMatchObject({ backend: "sqlite", daemon: "start" })
    expect(await status()).toMatchObject({
      project: { name: "work" },
      backend: { name: "sqlite" },
      daemon: { running: true },
    })
    await run(["setup", "--remove"])
    expect((await status()).daemon.running).toBe(false)
  } finally {
    await run(["daemon", "stop"])
  }
})
